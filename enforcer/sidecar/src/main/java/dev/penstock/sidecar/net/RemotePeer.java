package dev.penstock.sidecar.net;

import dev.penstock.policy.address.IpAddress;
import dev.penstock.sidecar.memory.MemoryAccount;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetAddress;

/**
 * The client at the other end of a downstream connection.
 *
 * @param overLimit whether it is over the limit of connections or of memory, and was accepted only
 *     to be refused
 */
public record RemotePeer(
    IpAddress address, AsciiString text, MemoryAccount memory, boolean overLimit) {
  public static RemotePeer of(InetAddress address, MemoryAccount memory, boolean overLimit) {
    return new RemotePeer(
        IpAddress.of(address),
        new AsciiString(NetUtil.toAddressString(address)),
        memory,
        overLimit);
  }
}
