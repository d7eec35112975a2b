package dev.penstock.engine.cost;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.admission.LimitCheck;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.limit.BudgetTerms;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.EngineContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Charges one request's work to the budgets that matched it. Safe from any thread.
 *
 * <p>Every charge counts. Those made while the work goes on return the refusal that stops the
 * request, from then on always the same, or null to go on. Nothing stops a request that has ended.
 */
public final class RequestCharges {
  private static final int MAX_SLICE_BYTES = 256 * 1024;
  private static final long NANOS_PER_MILLI = 1_000_000;

  private final Engine engine;
  private final EngineContext services;
  private final RequestBuckets purse;
  private final List<BudgetCharge> tabs = new ArrayList<>(1);

  // Set before the request runs, and the same until the bill is reused.
  private int size;
  private int locks;
  private boolean wantsReports;
  private int sliceBytes;
  private boolean kept;

  // Guarded by the locks.
  private boolean ended;
  private long pauseUntil;
  private volatile @Nullable Refusal stop;

  public RequestCharges(Engine engine, EngineContext services) {
    this.engine = engine;
    this.services = services;
    this.purse = services.podPurse();
  }

  RequestCharges(LateCharges.Line first) {
    this(first.engine(), first.engine().services());
    open();
    ended = true;
    for (LateCharges.Line line = first; line != null; line = line.next()) {
      BudgetCharge tab = new BudgetCharge(line);
      tabs.add(tab);
      size++;
      locks |= tab.locks();
    }
  }

  public void open() {
    size = 0;
    locks = 0;
    wantsReports = false;
    sliceBytes = Integer.MAX_VALUE;
    ended = false;
    pauseUntil = 0;
    stop = null;
  }

  /** Needs the claim's locks. */
  public void add(LimitCheck claim, BudgetTerms tariff, long now) {
    if (size == tabs.size()) {
      tabs.add(new BudgetCharge(claim, tariff));
    }
    BudgetCharge tab = tabs.get(size++);
    tab.open(claim, tariff);
    locks |= tab.locks();
    wantsReports |= !tariff.reported.isEmpty();
    if (tab.isPaced()) {
      long slice = Math.max(1, Math.min(MAX_SLICE_BYTES, tab.sliceBytes(claim.purse, now)));
      sliceBytes = (int) Math.min(sliceBytes, slice);
    }
  }

  /** Needs the locks. */
  public void close(boolean served, long now) {
    ended = true;
    for (int i = 0; i < size; i++) {
      tabs.get(i).settle(served, purse, now);
    }
  }

  public void keep() {
    if (!kept) {
      kept = true;
      services.locks().run(locks, () -> tabs.subList(0, size).forEach(BudgetCharge::keepKey));
    }
  }

  LateCharges.Line lines(boolean digested) {
    services.locks().lock(locks);
    try {
      LateCharges.Line line = null;
      for (int i = size - 1; i >= 0; i--) {
        line = tabs.get(i).line(engine, digested, line);
      }
      return Objects.requireNonNull(line);
    } finally {
      services.locks().unlock(locks);
    }
  }

  public boolean isKept() {
    return kept;
  }

  public @Nullable Refusal requestBytes(long bytes) {
    return charge(tariff -> tariff.requestBytes, bytes, true);
  }

  public @Nullable Refusal responseBytes(long bytes) {
    return charge(tariff -> tariff.responseBytes, bytes, true);
  }

  /** Charges the time that the application took. It is over, so it only counts. */
  public void upstreamNanos(long nanos) {
    // Rounded, and not cut off, or a flood of requests under a millisecond would be free.
    charge(tariff -> tariff.upstreamMillis, (nanos + NANOS_PER_MILLI / 2) / NANOS_PER_MILLI, false);
  }

  /**
   * Makes one charge of costs that the application names.
   *
   * @throws IllegalArgumentException if {@link Costs#check} does, before anything is charged
   */
  public @Nullable Refusal report(Map<String, Long> costs) {
    return report(costs, true);
  }

  /** As {@link #report}, for work that is done, which is never turned into a refusal. */
  public void reportAfterwards(Map<String, Long> costs) {
    report(costs, false);
  }

  /** Whether some budget weighs costs that only the application knows. */
  public boolean wantsReports() {
    return wantsReports;
  }

  /** The most to charge at a time, for a paced body to flow smoothly and in turn with others. */
  public int sliceBytes() {
    return sliceBytes;
  }

  /** How long to hold back the bytes that were charged last. */
  public long pauseNanos() {
    if (sliceBytes == Integer.MAX_VALUE) {
      return 0;
    }
    services.locks().lock(locks);
    try {
      return Math.max(0, pauseUntil - services.clock().nanos());
    } finally {
      services.locks().unlock(locks);
    }
  }

  private @Nullable Refusal charge(
      Function<BudgetTerms, BudgetTerms.Weight> weightOf, long amount, boolean running) {
    if (amount < 0) {
      throw new IllegalArgumentException("a cost cannot be negative: " + amount);
    }
    boolean weighed = false;
    for (int i = 0; i < size; i++) {
      weighed |= !weightOf.apply(tabs.get(i).tariff).isZero();
    }
    if (weighed) {
      services.locks().lock(locks);
      try {
        long now = services.clock().nanos();
        for (int i = 0; i < size; i++) {
          BudgetCharge tab = tabs.get(i);
          land(tab, tab.price(amount, weightOf.apply(tab.tariff)), running, now);
        }
      } finally {
        services.locks().unlock(locks);
      }
    }
    return stop;
  }

  private @Nullable Refusal report(Map<String, Long> costs, boolean running) {
    costs.forEach(Costs::check);
    services.locks().lock(locks);
    try {
      long now = services.clock().nanos();
      for (int i = 0; i < size; i++) {
        BudgetCharge tab = tabs.get(i);
        land(tab, tab.price(costs), running, now);
        if (ended) {
          tab.settle(true, purse, now);
        }
      }
      for (String name : costs.keySet()) {
        if (!engine.plan().knownCosts.contains(name)) {
          engine.countUnknownCost();
          tabs.subList(0, size).forEach(tab -> tab.guard.limiter.tally.noteUnknownCost(name));
        }
      }
      return ended ? null : stop;
    } finally {
      services.locks().unlock(locks);
    }
  }

  private void land(BudgetCharge tab, long tokens, boolean running, long now) {
    Denial objection = tab.charge(tokens, running && !ended && stop == null, purse, now);
    if (objection != null) {
      stop = tab.guard.refusals.answer(objection);
    }
    if (tokens > 0) {
      pauseUntil = Math.max(pauseUntil, now + tab.pauseNanos(purse, now));
    }
  }
}
