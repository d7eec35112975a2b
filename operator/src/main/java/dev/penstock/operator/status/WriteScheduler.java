package dev.penstock.operator.status;

import dev.penstock.engine.time.Clock;
import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.OperatorMetrics;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.SequencedMap;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts the writes that traffic causes at a bounded rate. Namespaces take turns, and one with a
 * write in flight is skipped, so a busy, slow or failing namespace delays only itself.
 */
public final class WriteScheduler {
  static final int WRITES_PER_SECOND = 50;

  private static final Logger LOG = LoggerFactory.getLogger(WriteScheduler.class);
  private static final long NANOS_PER_WRITE = 1_000_000_000 / WRITES_PER_SECOND;

  private static final class NamespaceQueue {
    final String namespace;
    final SequencedMap<Object, Runnable> writes = new LinkedHashMap<>();
    boolean failing;

    NamespaceQueue(String namespace) {
      this.namespace = namespace;
    }
  }

  private final Clock clock;
  private final Executor writers;
  private final OperatorMetrics metrics;

  // Guarded by this. Each queue is either ready or has one write in flight.
  private final Map<String, NamespaceQueue> queues = new HashMap<>();
  private final Queue<NamespaceQueue> ready = new ArrayDeque<>();
  private boolean timerSet;

  public WriteScheduler(Clock clock, Executor writers, OperatorMetrics metrics) {
    this.clock = clock;
    this.writers = writers;
    this.metrics = metrics;
  }

  /**
   * Queues one write. It replaces a waiting write with the same key, and keeps that one's place.
   */
  synchronized void queue(String namespace, Object key, Runnable write) {
    queues
        .computeIfAbsent(namespace, _ -> markReady(new NamespaceQueue(namespace)))
        .writes
        .put(key, write);
  }

  /** Drops a namespace's waiting writes. */
  public synchronized void cancel(String namespace) {
    NamespaceQueue queue = queues.get(namespace);
    if (queue != null) {
      queue.writes.clear();
      if (ready.remove(queue)) {
        queues.remove(namespace);
      }
    }
  }

  private NamespaceQueue markReady(NamespaceQueue queue) {
    ready.add(queue);
    if (!timerSet) {
      timerSet = true;
      clock.after(0, this::startNext);
    }
    return queue;
  }

  private synchronized void startNext() {
    NamespaceQueue queue = ready.poll();
    timerSet = queue != null;
    if (queue != null) {
      clock.after(NANOS_PER_WRITE, this::startNext);
      Runnable write = queue.writes.pollFirstEntry().getValue();
      writers.execute(() -> run(queue, write));
    }
  }

  private void run(NamespaceQueue queue, Runnable write) {
    try {
      write.run();
      queue.failing = false;
    } catch (RuntimeException e) {
      metrics.reconcileFailed();
      if (!queue.failing) {
        LOG.warn("Cannot write in {}: {}", queue.namespace, ApiErrors.describe(e));
      }
      queue.failing = true;
    } finally {
      finish(queue);
    }
  }

  private synchronized void finish(NamespaceQueue queue) {
    if (queue.writes.isEmpty()) {
      queues.remove(queue.namespace);
    } else {
      markReady(queue);
    }
  }
}
