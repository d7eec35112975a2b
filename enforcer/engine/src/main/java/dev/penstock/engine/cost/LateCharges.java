package dev.penstock.engine.cost;

import dev.penstock.engine.Engine;
import dev.penstock.engine.limit.CompiledLimit;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shrinks the bills of ended requests to what a late charge needs. Requests that ended alike, as
 * most of one key's do, get the same receipt. Not thread-safe.
 */
public final class LateCharges {
  private static final int LINE_BYTES = 56;

  /** An ended bill, as a value. It holds nothing of the key but hashes. */
  public interface Receipt {
    /** A bill that goes on from here. Once it is charged, this receipt is out of date. */
    RequestCharges reopen();
  }

  /** One {@link BudgetCharge}, and those that follow it. */
  record Line(
      Engine engine,
      CompiledLimit guard,
      long fingerprint,
      long digest,
      long deposit,
      int carry,
      boolean muted,
      @Nullable Line next)
      implements Receipt {
    @Override
    public RequestCharges reopen() {
      return new RequestCharges(this);
    }
  }

  // A digest costs a SHA-256, so receipts are looked up without theirs.
  private final Map<Line, Line> byUndigested = new HashMap<>();

  private long bytes;

  /** The bill must have ended, and must not be charged again. */
  public Receipt of(RequestCharges bill) {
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
