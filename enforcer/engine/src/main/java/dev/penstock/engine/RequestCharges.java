package dev.penstock.engine;

import dev.penstock.engine.admission.LimitCheck;
import dev.penstock.engine.admission.LimitChecks;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.cost.BudgetCharge;
import dev.penstock.engine.cost.ChargeReceipt;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.limit.BudgetTerms;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Charges one request's work to the budgets that matched it. Every body byte and every reported
 * cost passes through here. Safe from any thread.
 *
 * <p>Every charge counts. One that is made while the work goes on returns the refusal that stops
 * the request, from then on always the same, or null to go on. Nothing stops a request that has
 * ended.
 */
public final class RequestCharges {
  /** For a request that no budget matched. It checks what it is given, and charges nothing. */
  public static final RequestCharges NONE = new RequestCharges((EngineContext) null);

  /** The response header, or trailer, in which an application reports costs. */
  public static final String COST_HEADER = "penstock-cost";

  private static final int UNPACED = Integer.MAX_VALUE;
  private static final int MAX_SLICE_BYTES = 256 * 1024;
  private static final long NANOS_PER_MILLI = 1_000_000;

  private final @Nullable EngineContext context;
  private final List<BudgetCharge> budgets = new ArrayList<>(1);

  // Set before the request runs, and the same until this is used for another.
  private int size;
  private boolean kept;
  private int locks;
  private boolean wantsReports;
  private int sliceBytes = UNPACED;
  private long admittedAt;

  // Guarded by the locks.
  private boolean ended;
  private volatile long pauseUntil;
  private volatile @Nullable Refusal stop;

  RequestCharges(@Nullable EngineContext context) {
    this.context = context;
  }

  /** Goes on from the receipt of a request that has ended. */
  RequestCharges(ChargeReceipt first) {
    context = first.context();
    ended = true;
    for (ChargeReceipt receipt = first; receipt != null; receipt = receipt.next()) {
      budgets.add(new BudgetCharge(receipt));
      locks |= budgets.get(size++).locks();
    }
  }

  /** Starts on a request that has just been admitted. */
  void open(LimitChecks checks) {
    size = 0;
    locks = 0;
    wantsReports = false;
    sliceBytes = UNPACED;

    ended = false;
    pauseUntil = 0;
    stop = null;
    for (int i = 0; i < checks.size(); i++) {
      BudgetTerms terms = checks.get(i).limit.budget;
      if (terms != null) {
        add(checks.get(i), terms);
      }
    }
    context().locks().lock(locks);
    try {
      admittedAt = context().clock().nanos();
      for (int i = 0; i < size; i++) {
        start(budgets.get(i));
      }
    } finally {
      context().locks().unlock(locks);
    }
  }

  private void add(LimitCheck check, BudgetTerms terms) {
    if (size == budgets.size()) {
      budgets.add(new BudgetCharge());
    }
    BudgetCharge budget = budgets.get(size++);
    budget.open(check, terms);
    locks |= budget.locks();
    wantsReports |= !terms.reported.isEmpty();
  }

  private void start(BudgetCharge budget) {
    budget.countInFlight(1);
    if (budget.isPaced()) {
      long slice = budget.sliceBytes(context().podBuckets(), admittedAt);
      sliceBytes = Math.min(sliceBytes, Math.clamp(slice, 1, MAX_SLICE_BYTES));
    }
  }

  /** Cuts this loose from its ticket, before any other thread has it. */
  void keep() {
    if (context != null && !kept) {
      kept = true;
      budgets.subList(0, size).forEach(BudgetCharge::copyKey);
    }
  }

  boolean isKept() {
    return kept;
  }

  /** Whether any budget matched the request. */
  public boolean isMetered() {
    return context != null;
  }

  /** Whether some budget weighs costs that only the application knows. */
  public boolean wantsReports() {
    return wantsReports;
  }

  public @Nullable Refusal requestBytes(long bytes) {
    return chargeBytes(terms -> terms.requestBytes, bytes);
  }

  public @Nullable Refusal responseBytes(long bytes) {
    return chargeBytes(terms -> terms.responseBytes, bytes);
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

  /** Whether a budget paces the bytes. */
  public boolean isPaced() {
    return sliceBytes != UNPACED;
  }

  /** The most to charge at a time, for a paced body to flow smoothly and in turn with others. */
  public int sliceBytes() {
    return sliceBytes;
  }

  /** How long to hold back the bytes that were charged last. */
  public long pauseNanos() {
    return isPaced() ? Math.max(0, pauseUntil - context().clock().nanos()) : 0;
  }

  /**
   * Runs {@code resume} once the bytes that were charged last may go.
   *
   * @return null if they may go now, in which case {@code resume} does not run
   */
  public Clock.@Nullable Alarm pace(Executor executor, Runnable resume) {
    long nanos = pauseNanos();
    return nanos == 0 ? null : context().clock().after(nanos, () -> executor.execute(resume));
  }

  boolean awaitsCost(boolean responded) {
    context().locks().lock(locks);
    try {
      return budgets.subList(0, size).stream().anyMatch(budget -> budget.awaitsCost(responded));
    } finally {
      context().locks().unlock(locks);
    }
  }

  /** Charges the time of a request that was {@code served}, and returns unused deposits. */
  void close(boolean served) {
    if (context == null) {
      return;
    }
    context.locks().lock(locks);
    try {
      long now = context.clock().nanos();
      // Rounded, and not cut off, or a flood of requests under a millisecond would be free.
      long millis = served ? (now - admittedAt + NANOS_PER_MILLI / 2) / NANOS_PER_MILLI : 0;
      ended = true;
      for (int i = 0; i < size; i++) {
        BudgetCharge budget = budgets.get(i);
        charge(budget, budget.price(millis, budget.terms.upstreamMillis), false, now);
        budget.countInFlight(-1);
        budget.settle(served, context.podBuckets(), now);
      }
    } finally {
      context.locks().unlock(locks);
    }
  }

  ChargeReceipt receipt(boolean withDigest) {
    context().locks().lock(locks);
    try {
      ChargeReceipt receipt = null;
      for (BudgetCharge budget : budgets.subList(0, size).reversed()) {
        receipt = budget.receipt(context(), withDigest, receipt);
      }
      return Objects.requireNonNull(receipt);
    } finally {
      context().locks().unlock(locks);
    }
  }

  private @Nullable Refusal chargeBytes(
      Function<BudgetTerms, BudgetTerms.Weight> weightOf, long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("a cost cannot be negative: " + bytes);
    }
    boolean weighed = false;
    for (int i = 0; i < size; i++) {
      weighed |= !weightOf.apply(budgets.get(i).terms).isZero();
    }
    if (weighed) {
      context().locks().lock(locks);
      try {
        long now = context().clock().nanos();
        for (int i = 0; i < size; i++) {
          BudgetCharge budget = budgets.get(i);
          charge(budget, budget.price(bytes, weightOf.apply(budget.terms)), true, now);
        }
      } finally {
        context().locks().unlock(locks);
      }
    }
    return stop;
  }

  private @Nullable Refusal report(Map<String, Long> costs, boolean running) {
    costs.forEach(Costs::check);
    if (context == null) {
      return null;
    }
    context.locks().lock(locks);
    try {
      long now = context.clock().nanos();
      for (int i = 0; i < size; i++) {
        BudgetCharge budget = budgets.get(i);
        charge(budget, budget.price(costs), running, now);
        if (ended) {
          budget.settle(true, context.podBuckets(), now);
        }
      }
      for (String name : costs.keySet()) {
        if (!context.policies().knownCosts.contains(name)) {
          context.unknownCosts().increment();
          budgets
              .subList(0, size)
              .forEach(budget -> budget.limit.limiter.counters.noteUnknownCost(name));
        }
      }
      return ended ? null : stop;
    } finally {
      context.locks().unlock(locks);
    }
  }

  private void charge(BudgetCharge budget, long tokens, boolean running, long now) {
    if (tokens > 0) {
      RequestBuckets buckets = context().podBuckets();
      Denial denial = budget.charge(tokens, running && !ended && stop == null, buckets, now);
      if (!running || ended) {
        budget.chargeAsLate(tokens, buckets, now);
      }
      if (denial != null) {
        stop = RefusalRenderer.render(List.of(denial));
      }
      long until = now + budget.pauseNanos(buckets, now);
      if (until > now && until > pauseUntil) {
        pauseUntil = until;
      }
    }
  }

  private EngineContext context() {
    return Objects.requireNonNull(context);
  }
}
