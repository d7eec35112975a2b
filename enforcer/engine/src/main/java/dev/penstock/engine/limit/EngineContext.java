package dev.penstock.engine.limit;

import dev.penstock.engine.bucket.BucketContext;
import dev.penstock.engine.bucket.RequestBuckets;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.queue.SlotScheduler;
import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.time.Clock;

/**
 * What all the parts of one engine share.
 *
 * @param podPurse for whoever holds the pod lock, so that bills, which may be kept long, need none
 */
public record EngineContext(
    Clock clock,
    EngineObserver observer,
    Locks locks,
    BucketContext bank,
    SlotScheduler scheduler,
    RequestBuckets podPurse) {}
