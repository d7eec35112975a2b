package dev.penstock.embedded;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.Request;
import dev.penstock.policy.address.IpAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request as a framework has taken it off the wire, read so that keys are the sidecar's. */
interface FrameworkRequest extends Request {
  /** As the framework gives them. */
  List<String> rawValues(String lowerCaseName);

  @Override
  default @Nullable String header(String lowerCaseName, int index) {
    List<String> values = rawValues(lowerCaseName);
    return index < values.size() ? decode(values.get(index)) : null;
  }

  @Override
  default List<String> headerValues(String lowerCaseName) {
    return rawValues(lowerCaseName).stream().map(FrameworkRequest::decode).toList();
  }

  static String targetOf(String path, @Nullable String query) {
    return decode(query == null ? path : path + "?" + query);
  }

  /** Drops an IPv6 zone. Null for the peer of a Unix socket. */
  static @Nullable IpAddress addressOf(@Nullable String text) {
    return text == null ? null : IpAddress.parse(text.split("%", 2)[0]);
  }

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
}
