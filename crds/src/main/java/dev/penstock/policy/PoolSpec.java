package dev.penstock.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cap on the number and total size of items that an application holds, such as stored files.
 *
 * @param within another pool of the same policy; there are no cycles
 * @param maxItems {@link #UNLIMITED} if not set, as is {@code maxSize}
 * @param resumeAtPercent from 0 to 100
 */
public record PoolSpec(
    @Nullable String within,
    long maxItems,
    long maxSize,
    int resumeAtPercent,
    List<Match> refuseWhilePaused)
    implements Rule {
  public static final long UNLIMITED = Long.MAX_VALUE;
}
