package dev.penstock.operator.pool;

import dev.penstock.engine.time.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Tells what others do to a namespace's holds from the echoes of the ledger's own writes. */
final class HoldWatch implements HoldApi.Observer {
  /** A watch on a dead connection reports no error, but its echoes stay out. */
  private static final Duration LONGEST_ECHO = Duration.ofSeconds(45);

  record Event(ThrottleHold hold, boolean deleted) {}

  private final Clock clock;
  private final Runnable onEvent;
  private final Queue<Event> events = new ConcurrentLinkedQueue<>();
  private volatile boolean lost;

  // Guarded by this.
  private final Set<String> expectedVersions = new HashSet<>();
  private long quietSinceNanos;

  HoldWatch(Clock clock, Runnable onEvent) {
    this.clock = clock;
    this.onEvent = onEvent;
  }

  synchronized void expectEchoOf(ThrottleHold written) {
    if (expectedVersions.isEmpty()) {
      quietSinceNanos = clock.nanos();
    }
    expectedVersions.add(written.version());
  }

  /** To be called with no write under way, as an echo may outrun the answer to its write. */
  synchronized List<Event> takeNews() throws IOException {
    List<Event> news = new ArrayList<>();
    for (Event event = events.poll(); event != null; event = events.poll()) {
      quietSinceNanos = clock.nanos();
      if (event.deleted() || !expectedVersions.remove(event.hold().version())) {
        news.add(event);
      }
    }
    boolean overdue = clock.nanos() - quietSinceNanos > LONGEST_ECHO.toNanos();
    if (lost || (overdue && !expectedVersions.isEmpty())) {
      throw new IOException("the watch on the holds has ended.");
    }
    return news;
  }

  @Override
  public void written(ThrottleHold hold) {
    events.add(new Event(hold, false));
    onEvent.run();
  }

  @Override
  public void deleted(ThrottleHold hold) {
    events.add(new Event(hold, true));
    onEvent.run();
  }

  @Override
  public void lost() {
    lost = true;
    onEvent.run();
  }
}
