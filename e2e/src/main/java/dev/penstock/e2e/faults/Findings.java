package dev.penstock.e2e.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Prints what a run sees, as it sees it, and remembers what should not have been. */
final class Findings {
  private static final int MOST_KEPT = 100;

  private final long startNanos = System.nanoTime();
  private final List<String> failures = new ArrayList<>();

  void say(String text) {
    Duration time = Duration.ofNanos(System.nanoTime() - startNanos);
    System.out.printf("%3d:%02d  %s%n", time.toMinutes(), time.toSecondsPart(), text);
  }

  void check(boolean holds, String what) {
    if (holds) {
      say("ok      " + what);
    } else {
      fail(what);
    }
  }

  synchronized void fail(String what) {
    if (failures.size() < MOST_KEPT) {
      failures.add(what);
      say("FAILED  " + what);
    }
  }

  synchronized List<String> failures() {
    return List.copyOf(failures);
  }
}
