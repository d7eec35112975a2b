package dev.penstock.sidecar.api;

import dev.penstock.engine.LateCharges;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.cost.ChargeReceipt;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the charges of ended requests for a minute, for costs that come late. Not thread-safe.
 *
 * <p>Nearly none is ever asked for, so each must cost little: a slot of 12 bytes in a table, and a
 * receipt that it shares with the requests that ended like it. Requests that end within a second
 * form a batch, which is forgotten whole. Past the memory limit the oldest batches go early.
 */
final class EndedRequests {
  private static final long RETENTION_NANOS = Duration.ofSeconds(60).toNanos();
  private static final long BATCH_NANOS = Duration.ofSeconds(1).toNanos();

  /** Just fills a table of 16,384 slots. */
  private static final int BATCH_SIZE = 13_000;

  private static final float LOAD_FACTOR = 0.8f;
  private static final int SLOT_BYTES = 12;

  /** Stands for a receipt where no budget matched. */
  private static final Object UNMETERED = new Object();

  private static final class Batch {
    final Long2ObjectHashMap<Object> receipts = new Long2ObjectHashMap<>(8, LOAD_FACTOR);
    final long firstNanos;
    long lastNanos;
    long bytes;

    Batch(long now) {
      firstNanos = now;
      lastNanos = now;
    }
  }

  private final Clock clock;
  private final MemoryBudget memory;
  private final long maxBytes;

  /** The newest comes first. */
  private final ArrayDeque<Batch> batches = new ArrayDeque<>();

  /** The newest batch's, which pays for them, and outlives all others that refer to them. */
  private LateCharges receipts = new LateCharges();

  // Invariant: the sum over the batches.
  private long bytes;
  private long droppedEarly;

  EndedRequests(Clock clock, MemoryBudget memory, long maxBytes) {
    this.memory = memory;
    this.clock = clock;
    this.maxBytes = maxBytes;
  }

  void add(long id, RequestCharges charges) {
    long now = clock.nanos();
    Batch newest = newest(now);
    newest.lastNanos = now;
    newest.receipts.put(id, charges.isMetered() ? receipts.receiptOf(charges) : UNMETERED);
    updateSize(newest, now);
  }

  boolean contains(long id) {
    return batchOf(id) != null;
  }

  /** Returns false if the request is unknown. One that no budget matched is charged nothing. */
  boolean charge(long id, Consumer<RequestCharges> charge) {
    Batch batch = batchOf(id);
    if (batch != null && batch.receipts.get(id) instanceof ChargeReceipt receipt) {
      RequestCharges charges = LateCharges.reopen(receipt);
      charge.accept(charges);
      long now = clock.nanos();
      Batch newest = newest(now);
      batch.receipts.put(id, receipts.receiptOf(charges));
      updateSize(newest, now);
    }
    return batch != null;
  }

  long droppedEarly() {
    return droppedEarly;
  }

  private @Nullable Batch batchOf(long id) {
    forget(clock.nanos());
    for (Batch batch : batches) {
      if (batch.receipts.containsKey(id)) {
        return batch;
      }
    }
    return null;
  }

  private Batch newest(long now) {
    Batch batch = batches.peekFirst();
    if (batch == null
        || now - batch.firstNanos >= BATCH_NANOS
        || batch.receipts.size() == BATCH_SIZE) {
      batch = new Batch(now);
      batches.addFirst(batch);
      receipts = new LateCharges();
    }
    return batch;
  }

  private void updateSize(Batch newest, long now) {
    long more = (long) newest.receipts.capacity() * SLOT_BYTES + receipts.bytes() - newest.bytes;
    newest.bytes += more;
    claim(more);
    forget(now);
  }

  private void claim(long more) {
    if (more != 0) {
      bytes += more;
      memory.add(more);
    }
  }

  boolean isEmpty() {
    return batches.isEmpty();
  }

  /** Forgets the batches that are too old, and those for which there is no room. */
  void forget(long now) {
    while (!batches.isEmpty()) {
      Batch oldest = batches.getLast();
      if (now - oldest.lastNanos <= RETENTION_NANOS) {
        // Running requests come first, but no flood may void every late charge.
        if (bytes <= (memory.isTight() ? maxBytes / 8 : maxBytes)) {
          return;
        }
        droppedEarly += oldest.receipts.size();
      }
      claim(-batches.removeLast().bytes);
    }
  }
}
