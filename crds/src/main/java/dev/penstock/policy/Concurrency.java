package dev.penstock.policy;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Requests in flight in one pod.
 *
 * @param total {@link #UNLIMITED} if not set, as is {@code perKey}
 * @param adaptiveMin if set, at least 1: the total is found from latency, between this and {@code
 *     total}
 */
public record Concurrency(
    int total,
    @Nullable Integer adaptiveMin,
    int perKey,
    List<KeyOverride> overrides,
    int queueSize,
    Duration queueTimeout,
    List<Match> highPriority,
    List<Match> lowPriority,
    Duration hangUpGrace)
    implements Rule {

  public static final int UNLIMITED = Integer.MAX_VALUE;

  /**
   * Other values for each of {@code keys}, or for each caller who fits {@code match}.
   *
   * @param limit {@code perKey} unless the user set it
   * @param weight from 1 to 1,000
   */
  public record KeyOverride(List<WrittenKey> keys, List<Match> match, int limit, int weight) {}
}
