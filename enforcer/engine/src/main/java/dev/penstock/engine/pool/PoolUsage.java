package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import java.util.ArrayList;
import java.util.List;

/** One pool of a policy in force, and how full it is. */
final class PoolUsage {
  final LimitId id;
  final PoolSpec rule;
  final Mode mode;

  /** This pool, then each one above it. */
  final List<PoolUsage> chain = new ArrayList<>();

  // Invariant: the sums over the holds of this pool and of all pools within it.
  long items;
  long size;

  PoolUsage(LimitId id, PoolSpec rule, Mode mode) {
    this.id = id;
    this.rule = rule;
    this.mode = mode;
  }

  boolean enforced() {
    return mode == Mode.ENFORCE;
  }

  boolean couldEverFit(long holdSize) {
    return rule.maxItems() > 0 && holdSize <= rule.maxSize();
  }

  boolean hasRoomFor(boolean newItem, long growth) {
    return (!newItem || items < rule.maxItems()) && growth <= rule.maxSize() - size;
  }

  boolean atMaximum() {
    return items >= rule.maxItems() || size >= rule.maxSize();
  }

  boolean aboveResumeAt() {
    return items > resumeLevel(rule.maxItems()) || size > resumeLevel(rule.maxSize());
  }

  private long resumeLevel(long maximum) {
    int percent = rule.resumeAtPercent();
    return maximum == PoolSpec.UNLIMITED
        ? PoolSpec.UNLIMITED
        : maximum / 100 * percent + maximum % 100 * percent / 100;
  }

  static String describe(PoolSpec rule, long items, long size) {
    return "items: " + share(items, rule.maxItems()) + "; size: " + share(size, rule.maxSize());
  }

  private static String share(long used, long maximum) {
    return maximum == PoolSpec.UNLIMITED ? Long.toString(used) : used + " of " + maximum;
  }
}
