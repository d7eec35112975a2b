package dev.penstock.sidecar.api;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The requests that an application may charge, each under a random id, while they run and for a
 * minute after. Thread-safe: no charge falls between a request's end and its receipt.
 */
public final class RequestIds {
  private static final int ID_BYTES = 16;
  private static final int IDS_IN_A_BATCH = 64;
  private static final double SHARE_OF_HEAP = 0.2;
  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Pattern ID = Pattern.compile("[0-9a-f]{32}");

  private final Map<String, RequestCharges> running = new HashMap<>();

  private final Clock clock;
  private final EndedRequests ended;
  private final byte[] randomBytes = new byte[ID_BYTES * IDS_IN_A_BATCH];
  private int randomBytesUsed = randomBytes.length;
  private @Nullable SecureRandom random;
  private boolean sweepScheduled;

  public RequestIds(Clock clock, MemoryBudget memory) {
    this(clock, memory, (long) (Runtime.getRuntime().maxMemory() * SHARE_OF_HEAP));
  }

  RequestIds(Clock clock, MemoryBudget memory, long bytesOfEnded) {
    this.clock = clock;
    this.ended = new EndedRequests(clock, memory, bytesOfEnded);
  }

  /** Names a piece of work, or else a request that passes the proxy. */
  public synchronized String open(RequestCharges charges, boolean isWork) {
    String id = newId(isWork);
    running.put(id, charges);
    return id;
  }

  /** The request's ticket must be finished. A second call does nothing. */
  public synchronized void end(String id) {
    RequestCharges charges = running.remove(id);
    if (charges != null) {
      ended.add(bitsOf(id), charges);
      scheduleSweep();
    }
  }

  /** Ended requests must give their memory back even if no other request comes. */
  private void scheduleSweep() {
    if (!sweepScheduled && !ended.isEmpty()) {
      sweepScheduled = true;
      clock.after(SWEEP_NANOS, this::sweep);
    }
  }

  private synchronized void sweep() {
    sweepScheduled = false;
    ended.forget(clock.nanos());
    scheduleSweep();
  }

  public synchronized long droppedEarly() {
    return ended.droppedEarly();
  }

  /** Returns null to go on, or else the answer: the request must stop, or is unknown. */
  synchronized @Nullable Refusal charge(String id, Map<String, Long> costs) {
    RequestCharges open = running.get(id);
    if (open != null) {
      return charge(id, open, costs);
    }
    boolean known = isId(id) && ended.charge(bitsOf(id), charges -> charge(id, charges, costs));
    return known ? null : unknown();
  }

  /** Returns null if the request has ended, or else why its caller cannot end it. */
  synchronized @Nullable Refusal requireEnded(String id) {
    if (running.containsKey(id)) {
      return Refusal.of(409, "A request from the proxy ends with its response.");
    }
    return isId(id) && ended.contains(bitsOf(id)) ? null : unknown();
  }

  /** No proxy sees the bytes of work, so there the application may name them as costs. */
  private static @Nullable Refusal charge(
      String id, RequestCharges charges, Map<String, Long> costs) {
    if (bitsOf(id) >= 0) {
      return charges.report(costs);
    }
    charges.requestBytes(costs.getOrDefault("requestBytes", 0L));
    charges.responseBytes(costs.getOrDefault("responseBytes", 0L));
    Map<String, Long> others = new HashMap<>(costs);
    others.remove("requestBytes");
    others.remove("responseBytes");
    return charges.report(others);
  }

  private static Refusal unknown() {
    return Refusal.of(404, "No request has this id, or it ended over 60 s ago.");
  }

  private static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  /** The half of an id that is kept after the end. It is negative for work. */
  private static long bitsOf(String id) {
    return HexFormat.fromHexDigitsToLong(id, 0, 2 * Long.BYTES);
  }

  private String newId(boolean isWork) {
    if (randomBytesUsed == randomBytes.length) {
      if (random == null) {
        random = new SecureRandom();
      }
      random.nextBytes(randomBytes);
      randomBytesUsed = 0;
    }
    int first = randomBytesUsed;
    randomBytesUsed += ID_BYTES;
    randomBytes[first] = (byte) (isWork ? randomBytes[first] | 0x80 : randomBytes[first] & 0x7f);
    return HexFormat.of().formatHex(randomBytes, first, randomBytesUsed);
  }
}
