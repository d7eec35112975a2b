package dev.penstock.cli.log;

import static dev.penstock.cli.log.NumberParser.SECOND;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.HeapShares;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Spreads the requests whose time is known only to the second evenly over that second, each log's
 * on their own and in the order of their lines. Requests come in and go out in order of time.
 */
final class SubsecondInterpolator implements Consumer<LoggedRequest> {
  private final Consumer<LoggedRequest> next;
  private final List<LoggedRequest> second = new ArrayList<>();
  private final Queue<LoggedRequest> spread = new ArrayDeque<>();
  private long bytesOfSecond;

  SubsecondInterpolator(Consumer<LoggedRequest> next) {
    this.next = next;
  }

  @Override
  public void accept(LoggedRequest request) {
    if (!second.isEmpty() && request.arrival > second.get(0).arrival) {
      spreadSecond();
    }
    passOnUpTo(request.arrival);
    if (!request.wholeSeconds) {
      next.accept(request);
    } else if (bytesOfSecond < HeapShares.SPREAD_SECOND) {
      bytesOfSecond += request.heapBytes();
      second.add(request);
    } else {
      throw new CommandException(
          "more requests have the time "
              + Instant.EPOCH.plusNanos(request.arrival)
              + " than fit in memory to be spread; if that time is right, use --spread none");
    }
  }

  void finish() {
    spreadSecond();
    passOnUpTo(Long.MAX_VALUE);
  }

  /** Logs are read one after another, so each one's requests of a second stand together. */
  private void spreadSecond() {
    for (int first = 0, end = 0; first < second.size(); first = end) {
      while (end < second.size() && second.get(end).log == second.get(first).log) {
        end++;
      }
      for (int i = first; i < end; i++) {
        second.get(i).arrival += (i - first) * SECOND / (end - first);
      }
    }
    second.sort(Comparator.comparingLong(LoggedRequest::arrival));
    spread.addAll(second);
    second.clear();
    bytesOfSecond = 0;
  }

  private void passOnUpTo(long time) {
    while (!spread.isEmpty() && spread.element().arrival <= time) {
      next.accept(spread.remove());
    }
  }
}
