package dev.penstock.redirect;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Sends one nftables transaction to the kernel. Headers are in host order, values big-endian. */
final class Netlink {
  record Message(int type, int flags, List<byte[]> attributes) {}

  private static final int NFTABLES = 10;
  private static final int BATCH_BEGIN = 16;
  private static final int BATCH_END = 17;
  private static final int REQUEST = 1;
  private static final int ACKNOWLEDGE = 4;
  private static final int NESTED = 0x8000;
  private static final byte IPV4_AND_IPV6 = 1;
  private static final int HEADER_BYTES = 16;

  private Netlink() {}

  /** Applies all of the messages or none. */
  static void commit(List<Message> messages) throws IOException {
    byte[] reply = NetfilterSocket.exchange(batch(messages));
    int errno = -inHostOrder(reply).getInt(HEADER_BYTES);
    if (errno != 0) {
      throw NetfilterSocket.failure(errno);
    }
  }

  /** Only the last message asks for an answer, so the first reply is an error or full success. */
  private static byte[] batch(List<Message> messages) {
    var batch = new ByteArrayOutputStream();
    batch.writeBytes(frame(BATCH_BEGIN, 0, List.of()));
    for (int i = 0; i < messages.size(); i++) {
      Message message = messages.get(i);
      int flags = message.flags() | (i == messages.size() - 1 ? ACKNOWLEDGE : 0);
      batch.writeBytes(frame((NFTABLES << 8) | message.type(), flags, message.attributes()));
    }
    batch.writeBytes(frame(BATCH_END, 0, List.of()));
    return batch.toByteArray();
  }

  private static byte[] frame(int type, int flags, List<byte[]> attributes) {
    byte[] body = join(attributes);
    byte[] frame = new byte[HEADER_BYTES + 4 + body.length];
    ByteBuffer out = inHostOrder(frame);
    out.putInt(frame.length).putShort((short) type).putShort((short) (REQUEST | flags));
    out.position(HEADER_BYTES).order(ByteOrder.BIG_ENDIAN);
    byte version = 0;
    out.put(IPV4_AND_IPV6).put(version).putShort((short) NFTABLES).put(body);
    return frame;
  }

  static byte[] attribute(int type, byte[] value) {
    int length = 4 + value.length;
    byte[] padded = new byte[(length + 3) & ~3];
    inHostOrder(padded).putShort((short) length).putShort((short) type).put(value);
    return padded;
  }

  static byte[] attribute(int type, int value) {
    return attribute(type, ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
  }

  static byte[] attribute(int type, String value) {
    return attribute(type, (value + '\0').getBytes(US_ASCII));
  }

  static byte[] nested(int type, byte[]... attributes) {
    return attribute(NESTED | type, join(List.of(attributes)));
  }

  private static byte[] join(List<byte[]> parts) {
    var joined = new ByteArrayOutputStream();
    parts.forEach(joined::writeBytes);
    return joined.toByteArray();
  }

  private static ByteBuffer inHostOrder(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }
}
