package dev.penstock.embedded;

import dev.penstock.engine.time.Clock;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The pauses of paced bodies. Closing ends them all, since no alarm rings afterwards. */
final class Pauses {
  private final Clock clock;
  private final Set<CompletableFuture<Void>> running = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Pauses(Clock clock) {
    this.clock = clock;
  }

  /** Completes on any thread, and never fails. */
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"}) // By identity.
  CompletableFuture<Void> start(long nanos) {
    CompletableFuture<Void> over = new CompletableFuture<>();
    running.add(over);
    Clock.Alarm alarm = clock.after(nanos, () -> over.complete(null));
    over.whenComplete(
        (done, cancelled) -> {
          running.remove(over);
          alarm.cancel();
        });
    if (closed) {
      over.complete(null);
    }
    return over;
  }

  void close() {
    closed = true;
    running.forEach(over -> over.complete(null));
  }
}
