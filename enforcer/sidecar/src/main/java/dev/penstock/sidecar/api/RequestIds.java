package dev.penstock.sidecar.api;

import dev.penstock.engine.Bill;
import dev.penstock.engine.time.Clock;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The requests that an application may charge, each under 128 random bits. Thread-safe.
 *
 * <p>An id is good while its request runs and for a minute after. Ended requests have a fixed share
 * of the heap, and when they come too fast for it the oldest go early, which is counted.
 */
public final class RequestIds {
  private static final long AFTERLIFE_NANOS = Duration.ofSeconds(60).toNanos();
  private static final int ID_BYTES = 16;
  private static final int IDS_IN_A_BATCH = 64;

  /** An id, its entry, and a bill with one budget and its key. */
  private static final int BYTES_OF_AN_ENDED_REQUEST = 700;

  private static final double SHARE_OF_HEAP = 0.2;

  /** One request. Only work that the local API admitted may lack a bill. */
  static final class Entry {
    final String id;
    final @Nullable Bill bill;
    private long forgetAtNanos = Long.MAX_VALUE;

    private Entry(String id, @Nullable Bill bill) {
      this.id = id;
      this.bill = bill;
    }
  }

  private final Clock clock;
  private final int maxEnded;
  private final Map<String, Entry> entries = new HashMap<>();
  // The entries whose requests have ended, oldest first.
  private final ArrayDeque<Entry> ended = new ArrayDeque<>();
  private final byte[] randomBytes = new byte[ID_BYTES * IDS_IN_A_BATCH];
  private int randomBytesUsed = randomBytes.length;
  private @Nullable SecureRandom random;
  private long droppedEarly;

  public RequestIds(Clock clock) {
    this(
        clock,
        (int) (Runtime.getRuntime().maxMemory() * SHARE_OF_HEAP / BYTES_OF_AN_ENDED_REQUEST));
  }

  RequestIds(Clock clock, int maxEnded) {
    this.clock = clock;
    this.maxEnded = maxEnded;
  }

  public synchronized String open(@Nullable Bill bill) {
    String id = newId();
    entries.put(id, new Entry(id, bill));
    return id;
  }

  /** A second call does nothing. */
  public synchronized void end(String id) {
    Entry entry = find(id);
    if (entry == null || hasEnded(entry)) {
      return;
    }
    entry.forgetAtNanos = clock.nanos() + AFTERLIFE_NANOS;
    ended.add(entry);
    if (ended.size() > maxEnded) {
      entries.remove(ended.remove().id);
      droppedEarly++;
    }
  }

  public synchronized long droppedEarly() {
    return droppedEarly;
  }

  synchronized @Nullable Entry find(String id) {
    long now = clock.nanos();
    while (!ended.isEmpty() && ended.element().forgetAtNanos < now) {
      entries.remove(ended.remove().id);
    }
    return entries.get(id);
  }

  synchronized boolean hasEnded(Entry entry) {
    return entry.forgetAtNanos != Long.MAX_VALUE;
  }

  private String newId() {
    if (randomBytesUsed == randomBytes.length) {
      if (random == null) {
        random = new SecureRandom();
      }
      random.nextBytes(randomBytes);
      randomBytesUsed = 0;
    }
    randomBytesUsed += ID_BYTES;
    return HexFormat.of().formatHex(randomBytes, randomBytesUsed - ID_BYTES, randomBytesUsed);
  }
}
