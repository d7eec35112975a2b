package dev.penstock.operator.pool;

import dev.penstock.policy.LimitId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which writes of holds count: the contents of the ConfigMap {@value #CONFIG_MAP}.
 *
 * <p>Holds are written in numbered batches, and a batch counts once its number is written here, on
 * the condition that nobody else has written here meanwhile. A leader has one batch under way at a
 * time, so whoever takes over knows the only number that its predecessor may still be writing, and
 * declares it void for good. However late such a write lands, it is known for what it is.
 *
 * @param settled every batch up to this one is either confirmed or void
 * @param voided oldest first
 * @param paused pools that paused themselves, as of the last confirmed batch
 */
record CommitRecord(long settled, List<Range> voided, Set<LimitId> paused) {
  static final String CONFIG_MAP = "penstock-ledger";

  /** A write would have to be delayed past this many takeovers to be forgotten. */
  private static final int RANGES_KEPT = 64;

  private static final String VERSION = "1";

  record Range(long first, long last) {}

  /**
   * For a namespace without one. Numbers start from the time, so that holds which are restored from
   * a backup later on do not fall among this record's void batches.
   */
  static CommitRecord first(long epochMillis, long highestBatchSeen) {
    return new CommitRecord(Math.max(epochMillis, highestBatchSeen), List.of(), Set.of());
  }

  CommitRecord takenOver(long highestBatchSeen) {
    // Holds further ahead than one batch mean that this record was restored from an older backup
    // than they were. They may all have been acknowledged.
    long unconfirmed = (highestBatchSeen > nextBatch() ? highestBatchSeen : settled) + 1;
    List<Range> ranges = new ArrayList<>(voided);
    int last = ranges.size() - 1;
    if (last >= 0 && ranges.get(last).last() == unconfirmed - 1) {
      ranges.set(last, new Range(ranges.get(last).first(), unconfirmed));
    } else {
      ranges.add(new Range(unconfirmed, unconfirmed));
    }
    List<Range> kept = ranges.subList(Math.max(0, ranges.size() - RANGES_KEPT), ranges.size());
    return new CommitRecord(unconfirmed, List.copyOf(kept), paused);
  }

  long nextBatch() {
    return settled + 1;
  }

  CommitRecord confirmingNextBatch(Set<LimitId> nowPaused) {
    return new CommitRecord(nextBatch(), voided, nowPaused);
  }

  boolean isVoid(long batch) {
    return voided.stream().anyMatch(range -> range.first() <= batch && batch <= range.last());
  }

  Map<String, String> encode() {
    return Map.of(
        "version",
        VERSION,
        "settled",
        Long.toString(settled),
        "void",
        voided.stream().map(r -> r.first() + "-" + r.last()).collect(Collectors.joining(" ")),
        "paused",
        paused.stream().map(LimitId::toString).sorted().collect(Collectors.joining(" ")));
  }

  static CommitRecord decode(Map<String, String> data) throws IOException {
    if (!VERSION.equals(data.get("version"))) {
      throw new IOException("the ConfigMap " + CONFIG_MAP + " is not of version " + VERSION + ".");
    }
    try {
      return new CommitRecord(
          Long.parseLong(data.getOrDefault("settled", "")),
          pairs(data, "void", "-").stream()
              .map(ends -> new Range(Long.parseLong(ends[0]), Long.parseLong(ends[1])))
              .toList(),
          pairs(data, "paused", "/").stream()
              .map(names -> new LimitId(names[0], names[1]))
              .collect(Collectors.toUnmodifiableSet()));
    } catch (IllegalArgumentException e) {
      throw new IOException("the ConfigMap " + CONFIG_MAP + " is damaged.", e);
    }
  }

  private static List<String[]> pairs(Map<String, String> data, String key, String separator) {
    String words = data.get(key);
    if (words == null) {
      throw new IllegalArgumentException(key + " is missing");
    }
    List<String[]> pairs = new ArrayList<>();
    for (String word : words.isEmpty() ? new String[0] : words.split(" ", -1)) {
      String[] pair = word.split(separator, -1);
      if (pair.length != 2) {
        throw new IllegalArgumentException(key + " is unreadable");
      }
      pairs.add(pair);
    }
    return pairs;
  }
}
