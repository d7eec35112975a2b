package dev.penstock.redirect;

import static dev.penstock.redirect.Netlink.attribute;
import static dev.penstock.redirect.Netlink.nested;

import dev.penstock.redirect.Netlink.Message;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The messages that {@code nft} would send for this, which spares the image any program but Java:
 *
 * <pre>
 * table inet penstock {
 *   chain incoming {
 *     type nat hook prerouting priority dstnat;
 *     tcp dport 8080 fib daddr type local redirect to :7200
 *   }
 * }
 * </pre>
 *
 * Connections that begin inside the pod, the sidecar's own among them, are not redirected, nor are
 * those that it forwards. The numbers are those of {@code linux/netfilter/nf_tables.h}, which the
 * kernel never changes.
 */
final class Ruleset {
  private static final int NEW_TABLE = 0;
  private static final int DELETE_TABLE = 2;
  private static final int NEW_CHAIN = 3;
  private static final int NEW_RULE = 6;
  private static final int CREATE = 0x400;
  private static final int APPEND = 0x800;

  private static final int PREROUTING = 0;
  private static final int DSTNAT = -100;
  private static final int REGISTER = 1;
  private static final byte TCP = 6;
  private static final int LOCAL_ADDRESS = 2;

  private static final byte[] TABLE = attribute(1, "penstock");
  private static final String CHAIN = "incoming";

  private Ruleset() {}

  static List<Message> redirecting(Map<Integer, Integer> ports, boolean localOnly) {
    List<Message> messages = new ArrayList<>();
    // An init container may run again. Creating the table first lets its deletion always succeed.
    messages.add(new Message(NEW_TABLE, CREATE, List.of(TABLE)));
    messages.add(new Message(DELETE_TABLE, 0, List.of(TABLE)));
    messages.add(new Message(NEW_TABLE, CREATE, List.of(TABLE)));
    messages.add(chain());
    ports.forEach((from, to) -> messages.add(rule(from, to, localOnly)));
    return messages;
  }

  private static Message chain() {
    byte[] name = attribute(3, CHAIN);
    byte[] hook = nested(4, attribute(1, PREROUTING), attribute(2, DSTNAT));
    byte[] type = attribute(7, "nat");
    return new Message(NEW_CHAIN, CREATE, List.of(TABLE, name, hook, type));
  }

  private static Message rule(int from, int to, boolean localOnly) {
    byte[] chain = attribute(2, CHAIN);
    List<byte[]> steps = new ArrayList<>();
    steps.addAll(List.of(loadProtocol(), requireEqual(new byte[] {TCP})));
    steps.addAll(List.of(loadDestinationPort(), requireEqual(port(from))));
    if (localOnly) {
      steps.addAll(List.of(loadDestinationType(), requireEqual(inHostOrder(LOCAL_ADDRESS))));
    }
    steps.addAll(List.of(load(port(to)), redirectToLoadedPort()));
    byte[] expressions = nested(4, steps.toArray(byte[][]::new));
    return new Message(NEW_RULE, CREATE | APPEND, List.of(TABLE, chain, expressions));
  }

  private static byte[] loadProtocol() {
    byte[] keyL4Protocol = attribute(2, 16);
    return expression("meta", attribute(1, REGISTER), keyL4Protocol);
  }

  private static byte[] loadDestinationPort() {
    byte[] inTransportHeader = attribute(2, 2);
    byte[] offset = attribute(3, 2);
    byte[] length = attribute(4, Short.BYTES);
    return expression("payload", attribute(1, REGISTER), inTransportHeader, offset, length);
  }

  private static byte[] loadDestinationType() {
    byte[] addressType = attribute(2, 3);
    byte[] ofDestination = attribute(3, 2);
    return expression("fib", attribute(1, REGISTER), addressType, ofDestination);
  }

  private static byte[] requireEqual(byte[] value) {
    byte[] equals = attribute(2, 0);
    return expression("cmp", attribute(1, REGISTER), equals, nested(3, attribute(1, value)));
  }

  private static byte[] load(byte[] value) {
    return expression("immediate", attribute(1, REGISTER), nested(2, attribute(1, value)));
  }

  private static byte[] redirectToLoadedPort() {
    byte[] portIsGiven = attribute(3, 2);
    return expression("redir", attribute(1, REGISTER), portIsGiven);
  }

  private static byte[] expression(String name, byte[]... operands) {
    return nested(1, attribute(1, name), nested(2, operands));
  }

  private static byte[] inHostOrder(int value) {
    return ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.nativeOrder()).putInt(value).array();
  }

  private static byte[] port(int number) {
    return ByteBuffer.allocate(Short.BYTES).putShort((short) number).array();
  }
}
