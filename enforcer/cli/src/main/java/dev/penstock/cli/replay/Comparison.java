package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.Recorder.Blame;
import dev.penstock.policy.LimitId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Follows each request through an old and a new trial, and counts those whose fate differs. */
final class Comparison {
  /** Requests whose fate changed one way, by the limit and the key that they were refused under. */
  static final class Shift {
    private static final int MOST_CALLERS = 50_000;

    record Caller(LimitId limit, String key, long count) {}

    private final Map<Blame, Long> counts = new HashMap<>();
    private long total;

    /** Once full it forgets its lighter half, so that a count may be too low but never too high. */
    private void add(Blame blame) {
      total++;
      counts.merge(blame, 1L, Long::sum);
      if (counts.size() > MOST_CALLERS) {
        long median =
            counts.values().stream().sorted().skip(MOST_CALLERS / 2).findFirst().orElseThrow();
        counts.values().removeIf(count -> count <= median);
      }
    }

    long total() {
      return total;
    }

    List<Caller> worst(int most) {
      return counts.entrySet().stream()
          .map(e -> new Caller(e.getKey().limit(), e.getKey().key(), e.getValue()))
          .sorted(
              Comparator.comparingLong(Caller::count)
                  .reversed()
                  .thenComparing(caller -> caller.limit().toString())
                  .thenComparing(Caller::key))
          .limit(most)
          .toList();
    }
  }

  /** One request's two fates, which come in either order. */
  private final class Pair {
    @Nullable Blame before;
    @Nullable Blame after;
    boolean halfKnown;

    void setBefore(@Nullable Blame blame) {
      before = blame;
      settle();
    }

    void setAfter(@Nullable Blame blame) {
      after = blame;
      settle();
    }

    private void settle() {
      if (halfKnown && before == null && after != null) {
        newlyRefused.add(after);
      } else if (halfKnown && before != null && after == null) {
        letOff.add(before);
      }
      halfKnown = true;
    }
  }

  final Shift newlyRefused = new Shift();
  final Shift letOff = new Shift();
  final Trial old;

  Comparison(Trial old) {
    this.old = old;
  }

  void offer(LoggedRequest request, Trial trial) {
    var pair = new Pair();
    old.offer(request, pair::setBefore);
    trial.offer(request, pair::setAfter);
  }
}
