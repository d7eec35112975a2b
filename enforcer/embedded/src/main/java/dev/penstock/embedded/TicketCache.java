package dev.penstock.embedded;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Each thread's ticket between requests.
 *
 * <p>A container's threads outlive an application, so they hold their entries weakly. Otherwise
 * they would keep the engine, its keys and the application's classes in memory.
 */
final class TicketCache {
  private static final int KEPT = 1024;

  private final Engine engine;

  @SuppressWarnings("ThreadLocalUsage") // A ticket belongs to one engine.
  private final ThreadLocal<WeakReference<Entry>> ofThread = new ThreadLocal<>();

  /** Keeps entries from being collected. A thread that loses its place makes a new one later. */
  private final Entry[] kept = new Entry[KEPT];

  TicketCache(Engine engine) {
    this.engine = engine;
  }

  Entry ofThisThread() {
    WeakReference<Entry> known = ofThread.get();
    Entry entry = known == null ? null : known.get();
    if (entry == null) {
      entry = new Entry();
      kept[(int) (Thread.currentThread().threadId() % KEPT)] = entry;
      ofThread.set(new WeakReference<>(entry));
    }
    return entry;
  }

  final class Entry {
    private @Nullable Ticket ticket;

    Ticket peek() {
      if (ticket == null) {
        ticket = engine.newTicket();
      }
      return ticket;
    }

    Ticket take() {
      Ticket taken = peek();
      ticket = null;
      return taken;
    }

    void put(Ticket finished) {
      ticket = finished;
    }
  }
}
