package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketContext;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.queue.SlotScheduler;
import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/**
 * What all the parts of one engine share.
 *
 * @param current replaced only under all locks
 * @param podBuckets scratch space for whoever holds the pod lock, so that charges need none
 * @param unknownCosts counts costs that were reported under a name that no budget weighs
 */
public record EngineContext(
    Clock clock,
    EngineObserver observer,
    Locks locks,
    BucketContext bucketContext,
    SlotScheduler scheduler,
    AtomicReference<CompiledPolicies> current,
    RequestBuckets podBuckets,
    LongAdder unknownCosts) {
  public EngineContext(Clock clock, EngineObserver observer, Locks locks, MemoryBudget keyMemory) {
    this(
        clock,
        observer,
        locks,
        new BucketContext(clock, locks, keyMemory),
        new SlotScheduler(clock, locks),
        new AtomicReference<>(new CompiledPolicies(List.of(), List.of())),
        new RequestBuckets(),
        new LongAdder());
  }

  public CompiledPolicies policies() {
    return Objects.requireNonNull(current.get());
  }
}
