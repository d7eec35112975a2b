package dev.penstock.engine;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shrinks the bills of ended requests to what a late charge needs. Requests that ended alike, as
 * most of one key's do, get the same receipt. Not thread-safe.
 */
public final class Receipts {
  private static final int LINE_BYTES = 56;

  /** An ended bill, as a value. It holds nothing of the key but hashes. */
  public interface Receipt {
    /** A bill that goes on from here. Once it is charged, this receipt is out of date. */
    Bill reopen();
  }

  /** One {@link Tab}, and those that follow it. */
  record Line(
      Engine engine,
      Guard guard,
      long fingerprint,
      long digest,
      long deposit,
      int carry,
      boolean muted,
      @Nullable Line next)
      implements Receipt {
    @Override
    public Bill reopen() {
      return new Bill(this);
    }
  }

  // A digest costs a SHA-256, so receipts are looked up without theirs.
  private final Map<Line, Line> byUndigested = new HashMap<>();

  private long bytes;

  /** The bill must have ended, and must not be charged again. */
  public Receipt of(Bill bill) {
    return byUndigested.computeIfAbsent(
        bill.lines(false),
        undigested -> {
          for (Line line = undigested; line != null; line = line.next()) {
            bytes += LINE_BYTES;
          }
          return bill.lines(true);
        });
  }

  /** The memory that the receipts made so far take, for as long as they are kept. */
  public long bytes() {
    return bytes;
  }
}
