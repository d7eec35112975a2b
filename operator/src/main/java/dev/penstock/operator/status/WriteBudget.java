package dev.penstock.operator.status;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * Bounds the writes that traffic causes. The rate is split evenly among the namespaces that are
 * writing, and each has a queue of its own, so a busy one delays only itself.
 */
public final class WriteBudget {
  static final int WRITES_PER_SECOND = 50;

  /** A namespace may be this far ahead of its share. */
  private static final Duration CREDIT = Duration.ofSeconds(1);

  /**
   * Rounds under way. Fewer than there are reconcilers, so a slow API server leaves some for edits.
   */
  final Semaphore rounds = new Semaphore(4);

  /** For each namespace that is writing: when its writes so far will have been paid for. */
  private final Map<String, Instant> paidUntil = new HashMap<>();

  /** Pays for some writes, and returns when they may begin. */
  synchronized Instant queue(String namespace, int writes, Instant now) {
    Instant turn = turn(namespace, now);
    spend(namespace, writes, now);
    return turn;
  }

  /** Takes one write if it need not wait. */
  synchronized boolean take(String namespace, Instant now) {
    if (turn(namespace, now).isAfter(now)) {
      return false;
    }
    spend(namespace, 1, now);
    return true;
  }

  /** Pays for writes that were made; later ones of that namespace wait the longer. */
  synchronized void spend(String namespace, int writes, Instant now) {
    paidUntil.values().removeIf(until -> until.isBefore(now));
    Instant from = paidUntil.computeIfAbsent(namespace, key -> now);
    long millis = 1000L * writes * paidUntil.size() / WRITES_PER_SECOND;
    paidUntil.put(namespace, from.plusMillis(millis));
  }

  private Instant turn(String namespace, Instant now) {
    Instant turn = paidUntil.getOrDefault(namespace, now).minus(CREDIT);
    return turn.isAfter(now) ? turn : now;
  }
}
