package dev.penstock.engine.bucket;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.OverrideTable;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.WrittenKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The buckets of one limit's keys: in sharded tables, or on their own where an override says. */
final class KeyBuckets {
  /** A limit that may hold fewer keys than this has one shard, so that it fills to the last key. */
  private static final int SHARDED_FROM = 65_536;

  private static final long COMPACTION_NANOS = Duration.ofSeconds(10).toNanos();

  /** The bucket of a key that an override names. Guarded by that key's stripe. */
  private static final class OverrideBucket {
    final BucketRefill refill;
    final long[] cells = new long[BucketRefill.CELLS];

    /**
     * A hashed key's stays unknown, and its bucket in the table, until a request brings the key.
     */
    long fingerprint;

    OverrideBucket(BucketRefill refill, long fingerprint) {
      this.refill = refill;
      this.fingerprint = fingerprint;
    }
  }

  /** A policy's settings, worked out before any lock is taken. */
  static final class Settings {
    private final @Nullable BucketRefill perKey;
    private final int maxKeys;
    private final List<BucketRefill> tiers = new ArrayList<>(0);
    private final OverrideTable<OverrideBucket> overrides = new OverrideTable<>();
    private final Map<Long, OverrideBucket> byDigest = new HashMap<>();

    Settings(Buckets buckets, int maxKeys, Clock clock) {
      long largestBurst =
          buckets.overrides().stream()
              .filter(entry -> !entry.match().isEmpty())
              .mapToLong(
                  entry ->
                      Math.max(
                          entry.bucket().burst(),
                          buckets.perKey() == null ? 0 : buckets.perKey().burst()))
              .max()
              .orElse(0);
      this.perKey =
          buckets.perKey() == null ? null : BucketRefill.of(buckets.perKey(), clock, largestBurst);
      this.maxKeys = maxKeys;
      for (Buckets.KeyOverride entry : buckets.overrides()) {
        if (!entry.match().isEmpty()) {
          tiers.add(BucketRefill.of(entry.bucket(), clock, largestBurst));
        }
        BucketRefill refill = BucketRefill.of(entry.bucket(), clock, 0);
        for (WrittenKey key : entry.keys()) {
          OverrideBucket override = new OverrideBucket(refill, OverrideTable.fingerprintOf(key));
          overrides.put(key, override);
          byDigest.put(OverrideTable.digestOf(key), override);
        }
      }
    }
  }

  private final BucketContext context;
  private final KeyTable.KeyCount count;
  private final TierTables tiers;
  private final AtomicBoolean compactionScheduled = new AtomicBoolean();
  private Settings settings;

  KeyBuckets(BucketContext context, Settings settings) {
    this.context = context;
    this.settings = settings;
    this.count = new KeyTable.KeyCount(settings.maxKeys < SHARDED_FROM ? 1 : Locks.STRIPES);
    count.maxKeys = settings.maxKeys;
    BucketRefill usual = settings.perKey == null ? new BucketRefill(0, 1, 0) : settings.perKey;
    this.tiers = new TierTables(usual, count, context.memory);
    tiers.setMatched(settings.tiers);
  }

  int stripeOf(long fingerprint) {
    return count.shardOf(fingerprint);
  }

  /** The key's bucket, or null if this key is not limited. */
  @Nullable LocalBucket open(Key key, int pods, LocalBucket share, long now) {
    long fingerprint = key.fingerprint();
    OverrideBucket override = settings.overrides.get(key);
    if (override != null) {
      if (override.fingerprint == OverrideTable.UNKNOWN) {
        override.fingerprint = fingerprint;
        moveOutOfTable(override, now);
      }
      return share.view(override.refill, override.cells, 0, pods);
    }
    TierTables.Tier tier = tierOf(key);
    if (tier == null) {
      return null;
    }
    scheduleCompaction();
    tiers.moveTo(tier, fingerprint, stripeOf(fingerprint), now);
    return tier.tables[stripeOf(fingerprint)].open(fingerprint, tier.refill, pods, share, now);
  }

  private TierTables.@Nullable Tier tierOf(Key key) {
    TierTables.Tier matched = tiers.matchedBy(key);
    return matched != null || settings.perKey == null ? matched : tiers.usual;
  }

  /** Takes tokens if the key is not limited, or has a bucket in the table that holds them. */
  boolean tryTake(Key key, long tokens, long now) {
    if (settings.overrides.get(key) != null) {
      return false;
    }
    long fingerprint = key.fingerprint();
    TierTables.Tier tier = tierOf(key);
    return tier == null
        || tier.tables[stripeOf(fingerprint)].tryTake(fingerprint, tier.refill, tokens, now);
  }

  /** Carries every key's spending over to the bucket that it has from now on. Needs all locks. */
  void change(Settings next, long now) {
    Map<Long, OverrideBucket> leaving = settings.byDigest;
    next.byDigest.forEach((digest, override) -> inherit(override, leaving.remove(digest), now));
    settings = next;
    count.maxKeys = next.maxKeys;
    tiers.setMatched(next.tiers);
    TierTables.Tier usual = tiers.usual;
    if (next.perKey == null) {
      return;
    }
    if (!next.perKey.equals(usual.refill)) {
      for (KeyTable table : usual.tables) {
        table.changeRefill(usual.refill, next.perKey, now);
      }
      usual.refill = next.perKey;
    }
    for (OverrideBucket override : leaving.values()) {
      if (override.fingerprint != OverrideTable.UNKNOWN) {
        usual.refill.convertFrom(override.refill, override.cells, 0, now);
        usual.tables[stripeOf(override.fingerprint)].moveIn(
            override.fingerprint, override.cells, usual.refill, now);
        scheduleCompaction();
      }
    }
  }

  private void inherit(OverrideBucket override, @Nullable OverrideBucket before, long now) {
    if (before != null && before.fingerprint != OverrideTable.UNKNOWN) {
      override.fingerprint = before.fingerprint;
      System.arraycopy(before.cells, 0, override.cells, 0, BucketRefill.CELLS);
      override.refill.convertFrom(before.refill, override.cells, 0, now);
    } else if (override.fingerprint != OverrideTable.UNKNOWN) {
      moveOutOfTable(override, now);
    }
  }

  private void moveOutOfTable(OverrideBucket override, long now) {
    tiers.moveOut(
        override.fingerprint, stripeOf(override.fingerprint), override.cells, override.refill, now);
  }

  /** Needs all locks. Requests that are still running then find no bucket of their key's. */
  void retire() {
    settings =
        new Settings(new Buckets(Buckets.Scope.POD, null, null, List.of()), 0, context.clock);
    allTables().forEach(KeyTable::clear);
  }

  void countInFlight(long fingerprint, int change) {
    count.inFlight[stripeOf(fingerprint)].addAndGet(fingerprint, change);
  }

  int keys() {
    return count.keys.get();
  }

  boolean hasOverflowed() {
    return allTables().anyMatch(KeyTable::hasOverflowed);
  }

  private Stream<KeyTable> allTables() {
    return tiers.all().stream().flatMap(tier -> Arrays.stream(tier.tables));
  }

  private void scheduleCompaction() {
    if (!compactionScheduled.get() && compactionScheduled.compareAndSet(false, true)) {
      context.clock.after(COMPACTION_NANOS, this::compact);
    }
  }

  private void compact() {
    compactionScheduled.set(false);
    for (TierTables.Tier tier : tiers.all()) {
      for (int stripe = 0; stripe < tier.tables.length; stripe++) {
        KeyTable table = tier.tables[stripe];
        context.locks.run(1 << stripe, () -> table.compact(tier.refill, context.clock.nanos()));
      }
    }
    // A bucket that gains nothing will never be full, so there would be no end to trying.
    if (tiers.all().stream().anyMatch(tier -> tier.refill.limit() > 0)
        && (keys() > 0 || hasOverflowed())) {
      scheduleCompaction();
    }
  }
}
