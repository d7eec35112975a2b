package dev.penstock.sidecar.api;

import static java.util.Objects.requireNonNullElse;

import dev.penstock.engine.SimpleRequest;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.value.Durations;
import dev.penstock.wire.Json;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code POST /v1/requests}.
 *
 * @param timeout how long the work lasts after its last call
 */
record AdmitRequestBody(SimpleRequest request, Duration timeout) {
  /** A name or a value in a map of lists, without its characters. */
  private static final int TEXT_BYTES = 96;

  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration LONGEST_TIMEOUT = Duration.ofDays(1);

  static AdmitRequestBody of(JsonBody body) {
    body.allowOnly("method", "path", "headers", "clientIP", "principal", "timeout");
    String path = body.text("path");
    if (path == null || !path.startsWith("/")) {
      throw Json.invalid("path", "is required, and starts with /");
    }
    String method = body.text("method");
    JsonBody given = body.object("headers");
    Map<String, List<String>> headers = new LinkedHashMap<>();
    given.names().forEach(name -> headers.put(name, given.texts(name)));
    return new AdmitRequestBody(
        new SimpleRequest(
            method == null || method.isEmpty() ? "GET" : method.toUpperCase(Locale.ROOT),
            path,
            headers,
            addressOf(body.text("clientIP")),
            body.text("principal")),
        timeoutOf(body));
  }

  /** Roughly the memory that the request takes. */
  long memoryBytes() {
    long chars = (long) request.method().length() + request.target().length();
    long texts = 0;
    for (var header : request.headers().entrySet()) {
      chars +=
          header.getKey().length() + header.getValue().stream().mapToLong(String::length).sum();
      texts += 1 + header.getValue().size();
    }
    return 2 * chars + texts * TEXT_BYTES;
  }

  private static @Nullable IpAddress addressOf(@Nullable String text) {
    if (text == null || text.isEmpty()) {
      return null;
    }
    IpAddress address = IpAddress.parse(text);
    if (address == null) {
      throw Json.invalid("clientIP", "is not an IPv4 or IPv6 address");
    }
    return address;
  }

  private static Duration timeoutOf(JsonBody body) {
    Duration timeout =
        requireNonNullElse(body.parsed("timeout", Durations::parse), DEFAULT_TIMEOUT);
    if (timeout.isZero() || timeout.compareTo(LONGEST_TIMEOUT) > 0) {
      throw Json.invalid("timeout", "must be above 0 and at most 1d");
    }
    return timeout;
  }
}
