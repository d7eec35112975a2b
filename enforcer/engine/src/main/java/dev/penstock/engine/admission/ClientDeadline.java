package dev.penstock.engine.admission;

import dev.penstock.engine.match.ParsedRequest;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How long a client says it will wait. Its {@code grpc-timeout} is read only if it has to. */
final class ClientDeadline {
  private static final Pattern GRPC_TIMEOUT = Pattern.compile("([0-9]{1,8})([HMSmun])");

  private final ParsedRequest parsed;
  private long arrivedAt;

  ClientDeadline(ParsedRequest parsed) {
    this.parsed = parsed;
  }

  void start(long now) {
    arrivedAt = now;
  }

  /** Very long if the client set none, or one that cannot be read. */
  long left(long now) {
    CharSequence header = parsed.request().header("grpc-timeout", 0);
    Matcher timeout = header == null ? null : GRPC_TIMEOUT.matcher(header);
    if (timeout == null || !timeout.matches()) {
      return Long.MAX_VALUE;
    }
    TimeUnit unit =
        switch (timeout.group(2)) {
          case "H" -> TimeUnit.HOURS;
          case "M" -> TimeUnit.MINUTES;
          case "S" -> TimeUnit.SECONDS;
          case "m" -> TimeUnit.MILLISECONDS;
          case "u" -> TimeUnit.MICROSECONDS;
          default -> TimeUnit.NANOSECONDS;
        };
    return unit.toNanos(Long.parseLong(timeout.group(1))) - (now - arrivedAt);
  }
}
