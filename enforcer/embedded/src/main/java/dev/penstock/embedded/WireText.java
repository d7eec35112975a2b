package dev.penstock.embedded;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.IpAddress;
import org.jspecify.annotations.Nullable;

/** Reads what a framework has taken off the wire, so that keys come out as in the sidecar. */
final class WireText {
  private WireText() {}

  /** Frameworks make a character of each byte, where clients mean UTF-8. */
  static String decode(String bytes) {
    boolean pastAscii = false;
    for (int i = 0; i < bytes.length(); i++) {
      if (bytes.charAt(i) > 0xff) {
        return bytes;
      }
      pastAscii |= bytes.charAt(i) > 0x7f;
    }
    return pastAscii ? new String(bytes.getBytes(ISO_8859_1), UTF_8) : bytes;
  }

  static String target(String path, @Nullable String query) {
    return decode(query == null ? path : path + "?" + query);
  }

  /** Drops an IPv6 zone. Null for the peer of a Unix socket. */
  static @Nullable IpAddress address(@Nullable String text) {
    return text == null ? null : IpAddress.parse(text.split("%", 2)[0]);
  }
}
