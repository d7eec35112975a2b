package dev.penstock.runtime.jwt;

import dev.penstock.engine.time.Clock;
import dev.penstock.policy.address.IpAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs verifications on one thread, within bounds of memory, waiting time and CPU. Thread-safe.
 *
 * <p>Clients take turns, one token each. Those that have lately sent a forged token are suspects:
 * they share a single turn, are dropped first when the queue is full, and wait while forged tokens
 * have used up their own, smaller share of CPU. So a flood delays no other client by more than a
 * verification a turn, even if it comes from thousands of addresses.
 */
final class VerificationQueue {
  static final int MAX_BYTES = 1 << 20;
  static final Duration MAX_WAIT = Duration.ofSeconds(2);
  private static final Duration SUSPICION = Duration.ofSeconds(10);

  /** A verification that seems to take longer has met a pause of the whole process. */
  private static final Duration MAX_CHARGE = Duration.ofMillis(50);

  private static final int MAX_SUSPECTS = 4096;
  private static final IpAddress UNKNOWN_CLIENT = new IpAddress(0, 0);

  /** No client has this lane, since IPv6 clients are cut to their /64. */
  private static final IpAddress SUSPECTS = new IpAddress(-1, -1);

  /** Exactly one of {@link #run} and {@link #drop} is called, outside the queue's lock. */
  interface Job {
    int bytes();

    /** Returns whether the token was forged. Does not throw. */
    boolean run();

    void drop();
  }

  private record Waiting(Job job, IpAddress client, long deadlineNanos) {}

  /** Lets work take one part in {@code parts} of the time, after a burst. */
  private static final class CpuShare {
    private final int parts;
    private final long burstNanos;
    private long resumeNanos = Long.MIN_VALUE;

    CpuShare(int parts, Duration burst) {
      this.parts = parts;
      this.burstNanos = burst.toNanos();
    }

    void charge(long startNanos, long endNanos) {
      long cost = Math.min(endNanos - startNanos, MAX_CHARGE.toNanos());
      resumeNanos = Math.max(resumeNanos, startNanos - burstNanos * parts) + cost * parts;
    }
  }

  private final Clock clock;
  private final Executor thread;

  // All guarded by this. Lanes are in the order of their turns, and none is empty.
  private final SequencedMap<IpAddress, ArrayDeque<Waiting>> lanes = new LinkedHashMap<>();
  private final SequencedMap<IpAddress, Long> suspectUntilNanos = new LinkedHashMap<>();
  private final CpuShare allWork = new CpuShare(2, Duration.ofSeconds(1));
  private final CpuShare forgedWork = new CpuShare(10, Duration.ofMillis(100));
  private int bytes;
  private boolean draining;
  private Clock.@Nullable Alarm resume;
  private boolean closed;

  VerificationQueue(Clock clock, Executor thread) {
    this.clock = clock;
    this.thread = thread;
  }

  void add(@Nullable IpAddress address, Job job) {
    IpAddress client =
        address == null
            ? UNKNOWN_CLIENT
            : address.isV4() ? address : new IpAddress(address.high(), 0);
    enqueue(client, job).forEach(Job::drop);
  }

  /** Drops every job that waits, and all later ones. */
  void close() {
    List<Job> dropped = new ArrayList<>();
    synchronized (this) {
      closed = true;
      lanes.values().forEach(lane -> lane.forEach(waiting -> dropped.add(waiting.job())));
      lanes.clear();
    }
    dropped.forEach(Job::drop);
  }

  /** Returns the jobs that there is no room for. */
  private synchronized List<Job> enqueue(IpAddress client, Job job) {
    long now = clock.nanos();
    boolean suspect = now < suspectUntilNanos.getOrDefault(client, Long.MIN_VALUE);
    if (closed || (suspect && bytes + job.bytes() > MAX_BYTES)) {
      return List.of(job);
    }
    lanes
        .computeIfAbsent(suspect ? SUSPECTS : client, _ -> new ArrayDeque<>(2))
        .add(new Waiting(job, client, now + MAX_WAIT.toNanos()));
    bytes += job.bytes();
    List<Job> dropped = new ArrayList<>();
    while (bytes > MAX_BYTES) {
      IpAddress lane = lanes.containsKey(SUSPECTS) ? SUSPECTS : longestLane();
      dropped.add(remove(lane, /* newest= */ true).job());
    }
    // A suspect's job changes nothing while the thread is pausing.
    if (!suspect || resume == null) {
      wake();
    }
    return List.copyOf(dropped);
  }

  private IpAddress longestLane() {
    return Collections.max(
            lanes.entrySet(), Map.Entry.comparingByValue(Comparator.comparingInt(ArrayDeque::size)))
        .getKey();
  }

  /** Also sends the lane to the end of the turns. */
  @SuppressWarnings("NullAway")
  private Waiting remove(IpAddress name, boolean newest) {
    ArrayDeque<Waiting> lane = lanes.remove(name);
    Waiting waiting = newest ? lane.removeLast() : lane.removeFirst();
    if (!lane.isEmpty()) {
      lanes.put(name, lane);
    }
    bytes -= waiting.job().bytes();
    return waiting;
  }

  private synchronized void wake() {
    if (resume != null) {
      resume.cancel();
      resume = null;
    }
    if (!draining && !closed) {
      draining = true;
      thread.execute(this::drain);
    }
  }

  private void drain() {
    for (Waiting next = take(); next != null; next = take()) {
      long start = clock.nanos();
      if (start > next.deadlineNanos()) {
        next.job().drop();
      } else {
        boolean forged = next.job().run();
        charge(next.client(), forged, start, clock.nanos());
      }
    }
  }

  /** The job whose turn it is. If none may run yet, ends the drain and schedules the next. */
  private synchronized @Nullable Waiting take() {
    long now = clock.nanos();
    long resumeNanos = allWork.resumeNanos;
    if (now >= resumeNanos) {
      for (var lane : lanes.entrySet()) {
        if (!lane.getKey().equals(SUSPECTS)
            || now >= forgedWork.resumeNanos
            || now > lane.getValue().element().deadlineNanos()) {
          return remove(lane.getKey(), /* newest= */ false);
        }
      }
      resumeNanos = forgedWork.resumeNanos;
    }
    draining = false;
    if (!lanes.isEmpty()) {
      resume = clock.after(Math.min(resumeNanos - now, MAX_WAIT.toNanos()), this::wake);
    }
    return null;
  }

  private synchronized void charge(IpAddress client, boolean forged, long start, long end) {
    allWork.charge(start, end);
    if (!forged) {
      return;
    }
    forgedWork.charge(start, end);
    suspectUntilNanos.putLast(client, end + SUSPICION.toNanos());
    if (suspectUntilNanos.size() > MAX_SUSPECTS) {
      suspectUntilNanos.pollFirstEntry();
    }
    ArrayDeque<Waiting> rest = lanes.remove(client);
    if (rest != null) {
      lanes.computeIfAbsent(SUSPECTS, _ -> new ArrayDeque<>()).addAll(rest);
    }
  }
}
