package dev.penstock.embedded;

import dev.penstock.engine.Engine;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Each thread's ticket between requests.
 *
 * <p>A container's threads outlive an application, so they hold their spares weakly. Otherwise they
 * would keep the engine, its keys and the application's classes in memory.
 */
final class Spares {
  private static final int KEPT = 1024;

  private final Engine engine;

  @SuppressWarnings("ThreadLocalUsage") // A ticket belongs to one engine.
  private final ThreadLocal<WeakReference<Spare>> ofThread = new ThreadLocal<>();

  /** Keeps spares from being collected. A thread that loses its place makes a new one later. */
  private final Spare[] kept = new Spare[KEPT];

  Spares(Engine engine) {
    this.engine = engine;
  }

  Spare get() {
    WeakReference<Spare> known = ofThread.get();
    Spare spare = known == null ? null : known.get();
    if (spare == null) {
      spare = new Spare();
      kept[(int) (Thread.currentThread().getId() % KEPT)] = spare;
      ofThread.set(new WeakReference<>(spare));
    }
    return spare;
  }

  final class Spare {
    private @Nullable Pass pass;

    Pass peek() {
      if (pass == null) {
        pass = new Pass(engine);
      }
      return pass;
    }

    Pass take() {
      Pass taken = peek();
      pass = null;
      return taken;
    }

    void put(Pass finished) {
      pass = finished;
    }
  }
}
