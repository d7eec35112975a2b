package dev.penstock.engine.memory;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A bound on the memory that many holders take together. Thread-safe.
 *
 * <p>The last eighth is a reserve for small holders: the more one holds, the more of the reserve it
 * must leave free. So the largest are refused first, and nobody has to be evicted.
 */
public final class MemoryBudget {
  /** A holder of this much may use none of the reserve. */
  public static final long LARGE_BYTES = 64 << 10;

  private final long limit;
  private final @Nullable MemoryBudget whole;
  private final AtomicLong claimed = new AtomicLong();

  public MemoryBudget(long limit) {
    this(limit, null);
  }

  private MemoryBudget(long limit, @Nullable MemoryBudget whole) {
    this.limit = limit;
    this.whole = whole;
  }

  /** A budget whose claims count against this one too. Shares may add up to more than the whole. */
  public MemoryBudget share(long shareLimit) {
    return new MemoryBudget(shareLimit, this);
  }

  public long limit() {
    return limit;
  }

  public long claimed() {
    return claimed.get();
  }

  /** Records bytes that are in memory already or, if negative, that were freed. */
  public void add(long bytes) {
    claimed.addAndGet(bytes);
    if (whole != null) {
      whole.add(bytes);
    }
  }

  /** Claims bytes that are not in memory yet, only if there is room for them. */
  public boolean tryTake(long bytes, boolean forSmallHolder) {
    add(bytes);
    if (roomFor(forSmallHolder ? 0 : LARGE_BYTES) >= 0) {
      return true;
    }
    add(-bytes);
    return false;
  }

  /** What is left for a holder of that size. Negative if it should give up what it just took. */
  public long roomFor(long holderBytes) {
    long reserved = limit / 8 / 64 * (Math.min(holderBytes, LARGE_BYTES) * 64 / LARGE_BYTES);
    long room = limit - reserved - claimed.get();
    return whole == null ? room : Math.min(room, whole.roomFor(holderBytes));
  }

  public boolean isMostlyFree() {
    return claimed.get() < limit / 4;
  }

  /** Whether it is time to give up what is only kept in case it is needed. */
  public boolean isTight() {
    return claimed.get() > limit / 4 * 3;
  }
}
