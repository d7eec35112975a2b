package dev.penstock.engine.bucket;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.OverrideTable;
import dev.penstock.engine.lock.Locks;
import dev.penstock.policy.Buckets;
import dev.penstock.policy.WrittenKey;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The buckets of one limit's keys: in sharded tables, or on their own where an override says. */
final class KeyBuckets {
  /** A limit that may hold fewer keys than this has one shard, so that it fills to the last key. */
  private static final int SHARDED_FROM = 65_536;

  private static final long TIDY_NANOS = Duration.ofSeconds(10).toNanos();

  /** The bucket of a key that an override names. Guarded by that key's stripe. */
  private static final class Named {
    final BucketRefill shape;
    final long[] cells = new long[BucketRefill.CELLS];

    /**
     * A hashed key's stays unknown, and its bucket in the table, until a request brings the key.
     */
    long fingerprint;

    Named(BucketRefill shape, long fingerprint) {
      this.shape = shape;
      this.fingerprint = fingerprint;
    }
  }

  /** A policy's wishes, worked out before any lock is taken. */
  static final class Settings {
    private final @Nullable BucketRefill perKey;
    private final int maxKeys;
    private final OverrideTable<Named> overrides = new OverrideTable<>();
    private final Map<Long, Named> byDigest = new HashMap<>();

    Settings(Buckets buckets, int maxKeys) {
      this.perKey = buckets.perKey() == null ? null : BucketRefill.of(buckets.perKey());
      this.maxKeys = maxKeys;
      for (Buckets.KeyOverride override : buckets.overrides()) {
        BucketRefill shape = BucketRefill.of(override.bucket());
        for (WrittenKey key : override.keys()) {
          Named named = new Named(shape, OverrideTable.fingerprintOf(key));
          overrides.put(key, named);
          byDigest.put(OverrideTable.digestOf(key), named);
        }
      }
    }
  }

  private final BucketContext bank;
  private final KeyTable.Quota quota;
  private final KeyTable[] tables;
  private final AtomicBoolean tidyPlanned = new AtomicBoolean();
  private Settings settings;

  /** Outlives {@code perKey}, for the sake of buckets that an override is yet to claim. */
  private BucketRefill tableShape;

  KeyBuckets(BucketContext bank, Settings settings) {
    this.bank = bank;
    this.settings = settings;
    this.tableShape = settings.perKey == null ? new BucketRefill(0, 1, 0) : settings.perKey;
    this.quota = new KeyTable.Quota(settings.maxKeys < SHARDED_FROM ? 1 : Locks.STRIPES);
    this.tables = new KeyTable[quota.shards];
    quota.maxKeys = settings.maxKeys;
    Arrays.setAll(tables, _ -> new KeyTable(quota, bank.memory));
  }

  int stripeOf(long fingerprint) {
    return (int) (fingerprint >>> 56) & (tables.length - 1);
  }

  /** The key's bucket, or null if this key is not limited. */
  @Nullable LocalBucket open(Key key, int pods, LocalBucket share, long now) {
    long fingerprint = key.fingerprint();
    Named named = settings.overrides.get(key);
    if (named != null) {
      if (named.fingerprint == OverrideTable.UNKNOWN) {
        named.fingerprint = fingerprint;
        moveOutOfTable(named, now);
      }
      return share.view(named.shape, named.cells, 0, pods);
    }
    if (settings.perKey == null) {
      return null;
    }
    planTidy();
    return tables[stripeOf(fingerprint)].open(fingerprint, tableShape, pods, share, now);
  }

  /** Takes tokens if the key is not limited, or has a bucket in the table that holds them. */
  boolean tryTake(Key key, long tokens, long now) {
    if (settings.overrides.get(key) != null) {
      return false;
    }
    long fingerprint = key.fingerprint();
    return settings.perKey == null
        || tables[stripeOf(fingerprint)].tryTake(fingerprint, tableShape, tokens, now);
  }

  /** Carries every key's spending over to the bucket that it has from now on. Needs all locks. */
  void change(Settings next, long now) {
    Map<Long, Named> leaving = settings.byDigest;
    next.byDigest.forEach((digest, named) -> inherit(named, leaving.remove(digest), now));
    settings = next;
    quota.maxKeys = next.maxKeys;
    if (next.perKey == null) {
      return;
    }
    if (!next.perKey.equals(tableShape)) {
      for (KeyTable table : tables) {
        table.reshape(tableShape, next.perKey, now);
      }
      tableShape = next.perKey;
    }
    for (Named named : leaving.values()) {
      if (named.fingerprint != OverrideTable.UNKNOWN) {
        tableShape.adopt(named.shape, named.cells, 0, now);
        tables[stripeOf(named.fingerprint)].moveIn(named.fingerprint, named.cells, tableShape, now);
        planTidy();
      }
    }
  }

  private void inherit(Named named, @Nullable Named before, long now) {
    if (before != null && before.fingerprint != OverrideTable.UNKNOWN) {
      named.fingerprint = before.fingerprint;
      System.arraycopy(before.cells, 0, named.cells, 0, BucketRefill.CELLS);
      named.shape.adopt(before.shape, named.cells, 0, now);
    } else if (named.fingerprint != OverrideTable.UNKNOWN) {
      moveOutOfTable(named, now);
    }
  }

  private void moveOutOfTable(Named named, long now) {
    tables[stripeOf(named.fingerprint)].moveOut(named.fingerprint, named.cells);
    named.shape.adopt(tableShape, named.cells, 0, now);
  }

  /** Needs all locks. Requests that are still running then find no bucket of their key's. */
  void retire() {
    settings = new Settings(new Buckets(Buckets.Scope.POD, null, null, List.of()), 0);
    for (KeyTable table : tables) {
      table.clear();
    }
  }

  int keys() {
    return quota.keys.get();
  }

  boolean hasOverflowed() {
    return Arrays.stream(tables).anyMatch(KeyTable::hasOverflowed);
  }

  private void planTidy() {
    if (!tidyPlanned.get() && tidyPlanned.compareAndSet(false, true)) {
      bank.clock.after(TIDY_NANOS, this::tidy);
    }
  }

  private void tidy() {
    tidyPlanned.set(false);
    for (int stripe = 0; stripe < tables.length; stripe++) {
      KeyTable table = tables[stripe];
      bank.locks.run(1 << stripe, () -> table.tidy(tableShape, bank.clock.nanos()));
    }
    // A bucket that gains nothing will never be full, so there would be no end to trying.
    if (tableShape.limit() > 0 && (keys() > 0 || hasOverflowed())) {
      planTidy();
    }
  }
}
