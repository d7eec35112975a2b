package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.RefusalsByKey.RefusedKey;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.time.Clock;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Does for a logged request what the proxy does for a live one: it waits to be admitted, sends its
 * body, takes as long as the log says, and gets its answer.
 */
final class ReplayedRequest {
  /** About what the proxy reads at a time, and so how far past its budget a body can get. */
  private static final long CHUNK_BYTES = 16 * 1024;

  private static final long MOST_CHUNKS = 256;

  private enum Stage {
    REQUEST_BODY,
    WORK,
    RESPONSE_BODY,
    DONE
  }

  private final Clock clock;
  private final ReplayObserver observer;
  private final Ticket ticket;
  private final LoggedRequest request;
  private final Consumer<@Nullable RefusedKey> onResult;
  private long admittedAt;
  private Stage stage = Stage.REQUEST_BODY;
  private long bytesSent;

  /** Tells {@code onResult}, sooner or later, who refused the request; null if it was served. */
  ReplayedRequest(
      Clock clock,
      ReplayObserver observer,
      Ticket ticket,
      LoggedRequest request,
      Consumer<@Nullable RefusedKey> onResult) {
    this.clock = clock;
    this.observer = observer;
    this.ticket = ticket;
    this.request = request;
    this.onResult = onResult;
  }

  void start() {
    proceed(ticket.admit(request));
  }

  private void proceed(Ticket.State state) {
    if (state == Ticket.State.WAITING) {
      ticket.whenDecided(task -> clock.after(0, task), this::proceed);
    } else if (state == Ticket.State.REFUSED) {
      refused();
    } else if (ticket.needsFinish()) {
      admittedAt = clock.nanos();
      run();
    } else {
      finish(Ticket.Ending.SERVED, null);
    }
  }

  private void run() {
    while (stage != Stage.DONE) {
      observer.beginCharging(admittedAt);
      long pause = step(ticket.charges());
      observer.endCharging();
      if (pause < 0) {
        refused();
        return;
      }
      if (pause > 0) {
        clock.after(pause, this::run);
        return;
      }
    }
    finish(Ticket.Ending.SERVED, null);
  }

  /** Gives the time that passes before the next step, or -1 if a budget stops the request. */
  private long step(RequestCharges charges) {
    if (stage == Stage.WORK) {
      enter(Stage.RESPONSE_BODY);
      return charges.wantsReports() && charges.report(request.costs()) != null ? -1 : 0;
    }
    boolean upload = stage == Stage.REQUEST_BODY;
    long size = upload ? request.requestBytes() : request.responseBytes();
    if (!charges.isMetered() || bytesSent == size) {
      enter(upload ? Stage.WORK : Stage.DONE);
      return upload ? request.durationNanos() : 0;
    }
    long usual = Math.max(Math.min(CHUNK_BYTES, charges.sliceBytes()), size / MOST_CHUNKS);
    long chunk = Math.min(size - bytesSent, usual);
    bytesSent += chunk;
    boolean stopped = (upload ? charges.requestBytes(chunk) : charges.responseBytes(chunk)) != null;
    return stopped ? -1 : charges.pauseNanos();
  }

  private void enter(Stage next) {
    stage = next;
    bytesSent = 0;
  }

  private void refused() {
    finish(Ticket.Ending.FAILED, Objects.requireNonNull(observer.takeRefusedKey()));
  }

  private void finish(Ticket.Ending ending, @Nullable RefusedKey refusedKey) {
    ticket.finish(ending);
    onResult.accept(refusedKey);
  }
}
