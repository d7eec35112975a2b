package dev.penstock.testkit.flood;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;

/** Just enough of HTTP/2 to open streams and answer them. Bytes are text, one character each. */
public final class Http2Frames {
  static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
  static final int HEADER_BYTES = 9;
  static final int HEADERS = 1;

  static final int SETTINGS = 4;

  static final int END_STREAM = 1;
  static final int END_HEADERS = 4;

  /** In HPACK's static table. */
  static final char STATUS_200 = 0x88;

  private Http2Frames() {}

  /**
   * All that a client sends to open so many GETs on a new connection. The cookie has at most 16 KB.
   */
  public static String streams(int count, String path, String cookie) {
    // GET and http come from the static table, and so do the names :path, :authority and cookie.
    String head =
        "\202\206\4" + literal(path) + "\1" + literal("shop") + "\17\21" + literal(cookie);
    var bytes = new StringBuilder(PREFACE).append(frame(SETTINGS, 0, 0, ""));
    for (int i = 0; i < count; i++) {
      bytes.append(frame(HEADERS, END_STREAM | END_HEADERS, 2 * i + 1, head));
    }
    return bytes.toString();
  }

  static String frame(int type, int flags, int stream, String payload) {
    var header =
        ByteBuffer.allocate(HEADER_BYTES)
            .putInt(payload.length() << 8 | type)
            .put((byte) flags)
            .putInt(stream);
    return new String(header.array(), ISO_8859_1) + payload;
  }

  /** RFC 7541, sections 5.1 and 5.2. */
  private static String literal(String text) {
    var bytes = new StringBuilder().append((char) Math.min(text.length(), 127));
    if (text.length() >= 127) {
      int rest = text.length() - 127;
      for (; rest >= 128; rest >>= 7) {
        bytes.append((char) ((rest & 127) | 128));
      }
      bytes.append((char) rest);
    }
    return bytes.append(text).toString();
  }
}
