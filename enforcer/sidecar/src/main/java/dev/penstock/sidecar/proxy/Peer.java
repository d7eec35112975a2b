package dev.penstock.sidecar.proxy;

import dev.penstock.policy.IpAddress;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetAddress;

/**
 * The other end of a client's connection.
 *
 * @param surplus whether it came past the limit of connections, and is only there to be told so
 */
record Peer(IpAddress address, AsciiString text, boolean surplus) {
  static Peer of(InetAddress address, boolean surplus) {
    return new Peer(
        IpAddress.of(address), new AsciiString(NetUtil.toAddressString(address)), surplus);
  }
}
