package dev.penstock.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.engine.limit.RetryAfter;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.RefusalStyle;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import tools.jackson.core.io.JsonStringEncoder;

/** The answer to a request that is not served, ready to write as HTTP or gRPC. It names no key. */
public final class Refusal {

  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final String CONTENT_TYPE = "content-type";

  private final int status;
  private final int grpcStatus;
  private final String detail;
  private final Map<String, String> headers;
  private final byte[] body;
  private final long retryNanos;

  private Refusal(Refusal document, long retryNanos) {
    this.status = document.status;
    this.grpcStatus = document.grpcStatus;
    this.detail = document.detail;
    this.headers = document.headers;
    this.body = document.body;
    this.retryNanos = retryNanos;
  }

  /** A style may change the HTTP status. The gRPC one follows {@code usualStatus} regardless. */
  Refusal(
      int usualStatus,
      String detail,
      List<LimitId> violated,
      RefusalStyle style,
      long retryNanos,
      Map<String, String> moreHeaders) {
    this.status = Objects.requireNonNullElse(style.status(), usualStatus);
    this.grpcStatus = GrpcStatus.ofRefusal(usualStatus);
    this.detail = detail;
    this.retryNanos = retryNanos;
    Map<String, String> all = new LinkedHashMap<>();
    all.put(CONTENT_TYPE, "application/problem+json");
    if (retryNanos != BucketRefill.NEVER) {
      all.put("retry-after", Long.toString(RetryAfter.secondsOf(retryNanos)));
    }
    all.putAll(moreHeaders);
    style.headers().forEach((name, value) -> all.put(name.toLowerCase(Locale.ROOT), value));
    this.headers = Collections.unmodifiableMap(all);
    this.body = problem(Objects.requireNonNullElse(style.type(), "about:blank"), violated);
  }

  /** A problem that is no limit's doing, such as a malformed call or an absent application. */
  public static Refusal of(int status, String detail) {
    return new Refusal(
        status, detail, List.of(), RefusalStyle.DEFAULT, BucketRefill.NEVER, Map.of());
  }

  /** A pool's answer to a hold that it has no room for now, or never will have. */
  public static Refusal ofPool(LimitId pool, RefusalStyle style, boolean neverFits, String detail) {
    RefusalCause cause = neverFits ? RefusalCause.CHARGE_TOO_LARGE : RefusalCause.POOL_PAUSED;
    long retryNanos = neverFits ? BucketRefill.NEVER : RetryAfter.ofPausedPool();
    return new Refusal(
        cause.status, detail, List.of(pool), cause.styleOf(style), retryNanos, Map.of());
  }

  /** The same answer, for a wait that rounds to the same second. */
  Refusal retryingAfter(long nanos) {
    return new Refusal(this, nanos);
  }

  public int status() {
    return status;
  }

  public String detail() {
    return detail;
  }

  /** With names in lower case, and without the length. Like refusals share one instance. */
  public Map<String, String> headers() {
    return headers;
  }

  /** A problem document (RFC 9457). Like refusals share one array, which no one may change. */
  public byte[] body() {
    return body;
  }

  public int grpcStatus() {
    return grpcStatus;
  }

  /** All the fields of a trailers-only response, whose HTTP status is 200. */
  public Map<String, String> grpcHeaders() {
    Map<String, String> fields = new LinkedHashMap<>(headers);
    fields.remove("retry-after");
    fields.put(CONTENT_TYPE, "application/grpc");
    fields.put("grpc-status", Integer.toString(grpcStatus));
    fields.put("grpc-message", percentEncoded(detail));
    if (retryNanos != BucketRefill.NEVER) {
      long millis = Math.min(Integer.MAX_VALUE, Math.ceilDiv(retryNanos, NANOS_PER_MILLI));
      fields.put("grpc-retry-pushback-ms", Long.toString(millis));
    }
    return fields;
  }

  @Override
  public String toString() {
    return status + " " + detail;
  }

  private byte[] problem(String type, List<LimitId> violated) {
    StringBuilder json = new StringBuilder("{\"type\":").append(quoted(type));
    json.append(",\"title\":").append(quoted(titleOf(status)));
    json.append(",\"status\":").append(status);
    json.append(",\"detail\":").append(quoted(detail));
    if (!violated.isEmpty()) {
      json.append(
          violated.stream()
              .map(limit -> quoted(limit.toString()))
              .collect(Collectors.joining(",", ",\"violated-policies\":[", "]")));
    }
    return json.append("}\n").toString().getBytes(UTF_8);
  }

  private static String quoted(String text) {
    var json = new StringBuilder("\"");
    JsonStringEncoder.getInstance().quoteAsString(text, json);
    return json.append('"').toString();
  }

  private static String percentEncoded(String text) {
    StringBuilder out = new StringBuilder();
    for (byte b : text.getBytes(UTF_8)) {
      if (b >= ' ' && b <= '~' && b != '%') {
        out.append((char) b);
      } else {
        out.append(String.format("%%%02X", b));
      }
    }
    return out.toString();
  }

  private static String titleOf(int status) {
    return switch (status) {
      case 400 -> "Bad Request";
      case 401 -> "Unauthorized";
      case 403 -> "Forbidden";
      case 404 -> "Not Found";
      case 405 -> "Method Not Allowed";
      case 408 -> "Request Timeout";
      case 409 -> "Conflict";
      case 413 -> "Content Too Large";
      case 414 -> "URI Too Long";
      case 415 -> "Unsupported Media Type";
      case 422 -> "Unprocessable Content";
      case 429 -> "Too Many Requests";
      case 431 -> "Request Header Fields Too Large";
      case 500 -> "Internal Server Error";
      case 501 -> "Not Implemented";
      case 502 -> "Bad Gateway";
      case 503 -> "Service Unavailable";
      default -> "Request Refused";
    };
  }
}
