package dev.penstock.engine.pool;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One item in a pool.
 *
 * @param expiresAt a time of day, since it has to outlive the process; null if the hold stays
 */
public record Hold(HoldId id, long size, @Nullable Instant expiresAt) {
  /** Small enough for the sizes of a full ledger to add up within a {@code long}. */
  public static final long MAX_SIZE = 500_000_000_000_000L;

  public Hold {
    checkSize(size);
  }

  static void checkSize(long size) {
    if (size < 0 || size > MAX_SIZE) {
      throw new IllegalArgumentException("size: must be from 0 to 500T");
    }
  }
}
