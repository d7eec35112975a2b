package dev.penstock.policy.read;

import dev.penstock.policy.RefusalStyle;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads a limit's {@code refusal}. All of it is sent to clients, so none of it may break HTTP. */
final class RefusalReader {
  private static final int MAX_HEADERS = 32;
  private static final int MAX_LENGTH = 1024;
  private static final Set<String> RESERVED_HEADERS =
      Set.of(
          "connection",
          "content-encoding",
          "content-length",
          "content-type",
          "grpc-message",
          "grpc-retry-pushback-ms",
          "grpc-status",
          "keep-alive",
          "proxy-connection",
          "ratelimit",
          "ratelimit-policy",
          "retry-after",
          "te",
          "trailer",
          "transfer-encoding",
          "upgrade");

  private RefusalReader() {}

  static RefusalStyle read(Field refusal) {
    refusal.withFields("status", "type", "headers");
    Map<String, String> headers = new TreeMap<>();
    Set<String> seen = new HashSet<>();
    refusal
        .get("headers")
        .entries(MAX_HEADERS, Names::header)
        .forEach(
            (name, value) -> {
              String lowerCase = name.toLowerCase(Locale.ROOT);
              if (RESERVED_HEADERS.contains(lowerCase)) {
                value.error("is a header that Penstock decides itself");
              } else if (!seen.add(lowerCase)) {
                value.error("is given twice");
              }
              headers.put(name, value.textOrInteger(RefusalReader::sendable, ""));
            });
    Field status = refusal.get("status");
    return new RefusalStyle(
        status.isSet() ? status.count(400, 599, 429) : null,
        refusal.get("type").text(RefusalReader::uri),
        Collections.unmodifiableMap(headers));
  }

  private static String sendable(String text) {
    if (text.length() > MAX_LENGTH || text.chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw new IllegalArgumentException("must be one line of at most 1,024 ASCII characters");
    }
    return text.strip();
  }

  private static String uri(String text) {
    if (text.isBlank()) {
      throw new IllegalArgumentException("is empty");
    }
    try {
      return new URI(sendable(text)).toString();
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(
          Spelling.quote(text) + " is not a URI: " + e.getReason().toLowerCase(Locale.ROOT), e);
    }
  }
}
