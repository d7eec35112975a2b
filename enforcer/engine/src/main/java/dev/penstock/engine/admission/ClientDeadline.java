package dev.penstock.engine.admission;

import dev.penstock.engine.match.ParsedRequest;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How long a client says it will wait. Its {@code grpc-timeout} is read only if it has to. */
final class ClientDeadline {
  private static final Pattern GRPC_TIMEOUT = Pattern.compile("([0-9]{1,8})([HMSmun])");
  private static final long UNREAD = -1;

  private final ParsedRequest parsed;
  private long arrivedAt;
  private long timeoutNanos = UNREAD;

  ClientDeadline(ParsedRequest parsed) {
    this.parsed = parsed;
  }

  void start(long now) {
    arrivedAt = now;
    timeoutNanos = UNREAD;
  }

  /** After this, {@link #left} no longer needs the request. */
  void read() {
    if (timeoutNanos == UNREAD) {
      timeoutNanos = parse(parsed.request().header("grpc-timeout", 0));
    }
  }

  /** Very long if the client set none, or one that cannot be read. */
  long left(long now) {
    read();
    return timeoutNanos == Long.MAX_VALUE ? timeoutNanos : timeoutNanos - (now - arrivedAt);
  }

  private static long parse(@Nullable CharSequence header) {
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
    return unit.toNanos(Long.parseLong(timeout.group(1)));
  }
}
