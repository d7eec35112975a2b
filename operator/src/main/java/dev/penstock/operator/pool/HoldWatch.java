package dev.penstock.operator.pool;

import dev.penstock.engine.time.Clock;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;

/** Tells what others do to a namespace's holds from the events of the ledger's own writes. */
final class HoldWatch implements Watcher<ThrottleHold> {
  /** A watch on a dead connection reports no error. It only falls silent. */
  private static final Duration LONGEST_SILENCE = Duration.ofMinutes(5);

  /** Past this many, a new list takes their place. */
  private static final int MAX_EVENTS = 10_000;

  record Event(String name, String uid, String version, boolean deleted) {}

  private final Clock clock;
  private final Runnable onEvent;
  private final Queue<Event> events = new LinkedBlockingQueue<>(MAX_EVENTS);
  private final Set<String> expectedVersions = ConcurrentHashMap.newKeySet();
  private volatile boolean lost;
  private long lastEventNanos;

  HoldWatch(Clock clock, Runnable onEvent) {
    this.clock = clock;
    this.onEvent = onEvent;
    lastEventNanos = clock.nanos();
  }

  /** A fresh one, for the same ledger. */
  HoldWatch successor() {
    return new HoldWatch(clock, onEvent);
  }

  void expectOwnWrite(ThrottleHold written) {
    expectedVersions.add(written.version());
  }

  /**
   * To be called with no write under way, as an event may arrive before the response to its write.
   */
  List<Event> takeOutsideEvents() {
    List<Event> outside = new ArrayList<>();
    for (Event event = events.poll(); event != null; event = events.poll()) {
      lastEventNanos = clock.nanos();
      if (event.deleted() || !expectedVersions.remove(event.version())) {
        outside.add(event);
      }
    }
    return outside;
  }

  boolean mayMissChanges() {
    return lost || clock.nanos() - lastEventNanos > LONGEST_SILENCE.toNanos();
  }

  @Override
  public void eventReceived(Action action, ThrottleHold hold) {
    if (action != Action.BOOKMARK && action != Action.ERROR) {
      String uid = hold.getMetadata().getUid();
      if (!events.offer(new Event(hold.name(), uid, hold.version(), action == Action.DELETED))) {
        lost = true;
      }
      onEvent.run();
    }
  }

  /** Changes will be missed from now on. */
  @Override
  public void onClose(WatcherException cause) {
    lost = true;
    onEvent.run();
  }
}
