package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What a service asks of a pool. Constructors refuse bad input, naming the field and the cause. */
public sealed interface PoolCall {
  Duration LONGEST_WAIT = Duration.ofMinutes(5);
  Duration MAX_TTL = Duration.ofDays(3650);

  LimitId pool();

  /** How long the caller will wait for a better answer. */
  Duration maxWait();

  /** The same call, to be answered at once. */
  default PoolCall withoutWait() {
    return switch (this) {
      case Put put -> new Put(put.pool, put.id, put.size, put.ttl, put.force, Duration.ZERO);
      case Get get -> new Get(get.pool, Duration.ZERO);
      case Delete delete -> delete;
    };
  }

  /**
   * An item enters, or changes its size.
   *
   * @param ttl replaces the hold's earlier one; with null the hold stays until it is deleted
   * @param force records the item even past a maximum or a pause
   */
  record Put(
      LimitId pool, String id, long size, @Nullable Duration ttl, boolean force, Duration maxWait)
      implements PoolCall {
    public Put {
      HoldId.check(id);
      Hold.checkSize(size);
      checkWait(maxWait);
      if (ttl != null && (ttl.compareTo(Duration.ofMillis(1)) < 0 || ttl.compareTo(MAX_TTL) > 0)) {
        throw new IllegalArgumentException("ttl: must be from 1ms to 3650d");
      }
    }
  }

  /** An item leaves. */
  record Delete(LimitId pool, String id) implements PoolCall {
    public Delete {
      HoldId.check(id);
    }

    @Override
    public Duration maxWait() {
      return Duration.ZERO;
    }
  }

  /** Reads a pool's usage: as soon as it is open, or after {@code maxWait}. */
  record Get(LimitId pool, Duration maxWait) implements PoolCall {
    public Get {
      checkWait(maxWait);
    }
  }

  private static void checkWait(Duration maxWait) {
    if (maxWait.isNegative() || maxWait.compareTo(LONGEST_WAIT) > 0) {
      throw new IllegalArgumentException("wait: must be from 0s to 5m");
    }
  }
}
