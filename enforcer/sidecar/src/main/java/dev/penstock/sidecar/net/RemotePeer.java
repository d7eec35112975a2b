package dev.penstock.sidecar.net;

import dev.penstock.policy.IpAddress;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetAddress;

/**
 * The other end of a client's connection.
 *
 * @param overLimit whether it came past the limit of connections, and is only there to be told so
 */
public record RemotePeer(IpAddress address, AsciiString text, boolean overLimit) {
  public static RemotePeer of(InetAddress address, boolean overLimit) {
    return new RemotePeer(
        IpAddress.of(address), new AsciiString(NetUtil.toAddressString(address)), overLimit);
  }
}
