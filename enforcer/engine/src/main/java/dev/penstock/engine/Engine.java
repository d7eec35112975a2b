package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.engine.limit.BucketLimiter;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.CompiledPolicies;
import dev.penstock.engine.limit.EngineContext;
import dev.penstock.engine.limit.Limiter;
import dev.penstock.engine.limit.PoolLimiter;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.match.CallerIdentity;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.engine.time.Clock;
import dev.penstock.engine.token.TokenVerifier;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides every request under a set of policies. It does no I/O, has no threads of its own, and is
 * safe from any number of others. Requests go through a {@link Ticket}.
 */
public final class Engine {
  /** The time of day may jump, so an expiry that is far off is looked at this often. */
  private static final Duration EXPIRY_CHECK = Duration.ofSeconds(10);

  private final EngineContext context;

  // Guarded by this, so that changes come one at a time.
  private Map<LimitId, Limiter> limiters = Map.of();
  private ToIntFunction<String> pods = policy -> 1;
  private Set<LimitId> pausedPools = Set.of();
  private @Nullable TokenVerifier verifier;
  private Instant appliedAt = Instant.MIN;
  private Clock.@Nullable Alarm expiry;

  /** An engine with no policy, whose keys may take half of the heap. */
  public Engine(Clock clock) {
    this(clock, EngineObserver.NONE, Runtime.getRuntime().maxMemory() / 2);
  }

  public Engine(Clock clock, EngineObserver observer, long keyMemoryBytes) {
    this(clock, observer, new MemoryBudget(keyMemoryBytes));
  }

  public Engine(Clock clock, EngineObserver observer, MemoryBudget keyMemory) {
    context = new EngineContext(clock, observer, new Locks(), keyMemory);
  }

  /** A ticket for any number of requests, one after another. */
  public Ticket newTicket() {
    return newTicket(() -> {});
  }

  /**
   * A ticket whose owner calls {@link Ticket#poll} by itself.
   *
   * @param wake says when to poll; it runs on any thread, with no lock held, and perhaps too often
   */
  public Ticket newTicket(Runnable wake) {
    return new Ticket(context, wake);
  }

  /** Replaces all policies in one step. A limit of the same name, kind and key keeps its state. */
  public synchronized void apply(List<Policy> policies) {
    Instant today = context.clock().instant();
    Map<LimitId, Limiter> leaving = new HashMap<>(limiters);
    Map<LimitId, Limiter> staying = new HashMap<>();
    List<CompiledLimit> limits = new ArrayList<>();
    List<LongConsumer> changes = new ArrayList<>();
    for (Policy policy : policies) {
      CallerIdentity identity = new CallerIdentity(policy, verifier);
      for (Limit limit : policy.limits()) {
        LimitId id = new LimitId(policy.name(), limit.name());
        Limiter limiter = leaving.get(id);
        if (limiter == null || !limiter.hasSameIdentity(limit)) {
          limiter = Limiter.of(context, id, limit);
        }
        if (staying.put(id, limiter) != null) {
          throw new IllegalArgumentException("two limits are named " + id);
        }
        leaving.remove(id, limiter);
        Mode mode = policy.modeOf(limit, today);
        limits.add(new CompiledLimit(policy, limit, identity, mode, limiter));
        changes.add(limiter.prepare(limit, mode));
      }
    }
    CompiledPolicies next = new CompiledPolicies(List.copyOf(policies), limits);
    limiters = staying;
    underAllLocks(
        now -> {
          leaving.values().forEach(Limiter::retire);
          changes.forEach(change -> change.accept(now));
          context.current().set(next);
        });
    appliedAt = today;
    watchExpiry();
  }

  /** Says how many pods each policy, by name, selects. Limits of Cluster scope share by that. */
  public synchronized void setPods(ToIntFunction<String> podsOfPolicy) {
    pods = podsOfPolicy;
    underAllLocks(now -> {});
  }

  /** Says which pools are paused, themselves or from above. */
  public synchronized void setPaused(Set<LimitId> pools) {
    pausedPools = Set.copyOf(pools);
    underAllLocks(now -> {});
  }

  /**
   * Has tokens verified for the policies that are applied from now on. One with {@code jwt} needs
   * this.
   */
  public synchronized void useTokenVerifier(TokenVerifier tokenVerifier) {
    verifier = tokenVerifier;
  }

  /** Shares the buckets of Cluster scope through a store, whenever it is available. */
  public void useStore(BucketStore store) {
    context.bucketContext().useStore(store);
  }

  /** Hands the store all that this pod has leased from it or owes it, as before an exit. */
  public void endLeases() {
    for (CompiledLimit limit : compiled().limits) {
      if (limit.limiter instanceof BucketLimiter buckets) {
        buckets.endLeases();
      }
    }
  }

  /** Counts the ledger's verdict on a hold among its pool's. */
  public void countHold(LimitId pool, boolean refused) {
    for (CompiledLimit limit : compiled().limits) {
      if (limit.limiter.id().equals(pool)) {
        Outcome refusal = limit.isEnforced() ? Outcome.REFUSED : Outcome.WOULD_REFUSE;
        limit.limiter.counters.countMatch();
        limit.limiter.counters.count(refused ? refusal : Outcome.ADMITTED);
      }
    }
  }

  /** The counts since each limit last changed. No policy has an error: those never get here. */
  public synchronized Report report() {
    Map<String, List<Report.LimitReport>> byPolicy =
        compiled().limits.stream()
            .collect(
                Collectors.groupingBy(
                    limit -> limit.policy.name(),
                    Collectors.mapping(
                        limit -> limit.limiter.counters.report(limit.limiter, limit.mode),
                        Collectors.toList())));
    return new Report(
        compiled().policies.stream()
            .map(
                policy ->
                    new Report.PolicyReport(
                        policy.name(),
                        policy.generation(),
                        null,
                        byPolicy.getOrDefault(policy.name(), List.of())))
            .toList());
  }

  /** One view for each limit, which stays the same object for as long as the limit keeps state. */
  public List<LimitStats> stats() {
    return compiled().limits.stream().<LimitStats>map(limit -> limit.limiter).toList();
  }

  /** How many costs were reported under a name that no budget weighs. */
  public long unknownCosts() {
    return context.unknownCosts().sum();
  }

  /**
   * Says of every limit whether it applies to a request, and how. Waits for its tokens to be
   * verified.
   */
  public List<Explanation> explain(Request request) {
    ParsedRequest parsed = new ParsedRequest();
    parsed.set(request);
    return compiled().limits.stream().map(limit -> Explanation.of(limit, parsed)).toList();
  }

  CompiledPolicies compiled() {
    return context.policies();
  }

  /** Makes a change, then brings every limit and every waiter up to date, as one step. */
  private void underAllLocks(LongConsumer change) {
    context
        .locks()
        .run(
            Locks.ALL,
            () -> {
              long now = context.clock().nanos();
              change.accept(now);
              limiters.values().forEach(this::inform);
              context.scheduler().reschedule(now);
            });
  }

  private void inform(Limiter limiter) {
    if (limiter instanceof BucketLimiter buckets) {
      buckets.setPods(pods.applyAsInt(limiter.id().policy()));
    } else if (limiter instanceof PoolLimiter pool) {
      pool.paused = pausedPools.contains(limiter.id());
    }
  }

  /** Applies the policies again once one that was in force at {@code appliedAt} has expired. */
  private synchronized void watchExpiry() {
    if (expiry != null) {
      expiry.cancel();
    }

    Optional<Instant> due =
        compiled().policies.stream()
            .map(Policy::expiresAt)
            .filter(time -> time != null && time.isAfter(appliedAt))
            .min(Instant::compareTo);
    if (due.isPresent()) {
      Duration left = Duration.between(context.clock().instant(), due.get());
      if (left.isPositive()) {
        long delay = Collections.min(List.of(left, EXPIRY_CHECK)).toNanos();
        expiry = context.clock().after(delay, this::watchExpiry);
      } else {
        apply(compiled().policies);
      }
    }
  }
}
