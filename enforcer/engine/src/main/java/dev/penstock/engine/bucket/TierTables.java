package dev.penstock.engine.bucket;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.memory.MemoryBudget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The key tables of one limit's tiers. A key's bucket lies in the table of the tier that it last
 * came with, and moves, with what it has spent, when it comes with another.
 */
final class TierTables {
  /** A table for each stripe, whose buckets all refill alike. */
  static final class Tier {
    final KeyTable[] tables;
    BucketRefill refill;

    Tier(BucketRefill refill, KeyTable.KeyCount count, MemoryBudget memory) {
      this.refill = refill;
      this.tables = new KeyTable[count.shards];
      Arrays.setAll(tables, _ -> new KeyTable(count, memory));
    }
  }

  /** The tier of {@code perKey}. It outlives that, for buckets that an override is yet to claim. */
  final Tier usual;

  private final KeyTable.KeyCount count;
  private final MemoryBudget memory;

  /** By tier number. Changes only under all locks, as does {@link #all}. */
  private List<Tier> matched = List.of();

  /** Also those that an edit has removed, for as long as they hold keys. */
  private volatile List<Tier> all;

  TierTables(BucketRefill usualRefill, KeyTable.KeyCount count, MemoryBudget memory) {
    this.count = count;
    this.memory = memory;
    this.usual = new Tier(usualRefill, count, memory);
    this.all = List.of(usual);
  }

  List<Tier> all() {
    return all;
  }

  /** Null if the key has no tier, or had one that is gone. */
  @Nullable Tier matchedBy(Key key) {
    return key.tier() != Key.NO_TIER && key.tier() < matched.size()
        ? matched.get(key.tier())
        : null;
  }

  /** Needs all locks. */
  void setMatched(List<BucketRefill> refills) {
    List<Tier> next = new ArrayList<>(List.of(usual));
    matched =
        refills.stream()
            .map(
                refill ->
                    Stream.concat(next.stream(), all.stream())
                        .filter(tier -> !tier.equals(usual) && tier.refill.equals(refill))
                        .findFirst()
                        .orElseGet(() -> new Tier(refill, count, memory)))
            .toList();
    next.addAll(matched);
    for (Tier old : all) {
      if (Arrays.stream(old.tables).anyMatch(table -> !table.isEmpty())) {
        next.add(old);
      } else if (!next.contains(old)) {
        Arrays.stream(old.tables).forEach(KeyTable::clear);
      }
    }
    all = next.stream().distinct().toList();
  }

  /** Brings a key's bucket to {@code tier}, if another has it. */
  void moveTo(Tier tier, long fingerprint, int stripe, long now) {
    KeyTable table = tier.tables[stripe];
    if (all.size() > 1 && !table.contains(fingerprint)) {
      long[] cells = new long[BucketRefill.CELLS];
      if (moveOut(fingerprint, stripe, cells, tier.refill, now)) {
        table.moveIn(fingerprint, cells, tier.refill, now);
      }
    }
  }

  /** Moves a key's bucket out to {@code cells}, as one of {@code refill}. False if it has none. */
  boolean moveOut(long fingerprint, int stripe, long[] cells, BucketRefill refill, long now) {
    for (Tier tier : all) {
      if (tier.tables[stripe].moveOut(fingerprint, cells)) {
        refill.convertFrom(tier.refill, cells, 0, now);
        return true;
      }
    }
    return false;
  }
}
