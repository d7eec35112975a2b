package dev.penstock.cli.replay;

import dev.penstock.cli.log.LoggedRequest;
import dev.penstock.cli.replay.ReplayObserver.Blame;
import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.engine.time.Clock;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Does for one logged request at a time what the proxy does for a live one: it waits to be
 * admitted, sends its body, takes as long as the log says, and gets its answer.
 */
@SuppressWarnings("NullAway.Init")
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
  private final ReplayObserver recorder;
  private final Ticket ticket;
  private final BiConsumer<ReplayedRequest, @Nullable Blame> landing;

  private LoggedRequest request;
  private Consumer<@Nullable Blame> fate;
  private boolean waiting;
  private long admittedAt;
  private Stage stage = Stage.DONE;
  private long bytesSent;

  /**
   * A flight through one pod.
   *
   * @param landing hears when a request is over, and this flight free for another
   */
  ReplayedRequest(
      Engine engine,
      Clock clock,
      ReplayObserver recorder,
      BiConsumer<ReplayedRequest, @Nullable Blame> landing) {
    this.clock = clock;
    this.recorder = recorder;
    this.landing = landing;
    this.ticket = engine.newTicket(() -> clock.after(0, this::poll));
  }

  /** Tells {@code fate}, sooner or later, who refused the request; null if it was served. */
  void start(LoggedRequest request, Consumer<@Nullable Blame> fate) {
    this.request = request;
    this.fate = fate;
    proceed(ticket.admit(request));
  }

  private void poll() {
    if (waiting) {
      proceed(ticket.poll());
    }
  }

  private void proceed(Ticket.State state) {
    waiting = state == Ticket.State.WAITING;
    if (state == Ticket.State.REFUSED) {
      refused();
    } else if (state == Ticket.State.ADMITTED && ticket.needsFinish()) {
      admittedAt = clock.nanos();
      enter(Stage.REQUEST_BODY);
      run();
    } else if (state == Ticket.State.ADMITTED) {
      land(Ticket.Ending.SERVED, null);
    }
  }

  private void run() {
    RequestCharges bill = ticket.bill();
    while (stage != Stage.DONE) {
      recorder.beginCharging(admittedAt);
      long pause = step(bill);
      recorder.endCharging();
      if (pause < 0) {
        refused();
        return;
      }
      if (pause > 0) {
        clock.after(pause, this::run);
        return;
      }
    }
    land(Ticket.Ending.SERVED, null);
  }

  /** Gives the time that passes before the next step, or -1 if a budget stops the request. */
  private long step(@Nullable RequestCharges bill) {
    if (stage == Stage.WORK) {
      enter(Stage.RESPONSE_BODY);
      if (bill == null) {
        return 0;
      }
      bill.upstreamNanos(request.durationNanos());
      return bill.wantsReports() && bill.report(request.costs()) != null ? -1 : 0;
    }
    boolean upload = stage == Stage.REQUEST_BODY;
    long size = upload ? request.requestBytes() : request.responseBytes();
    if (bill == null || bytesSent == size) {
      enter(upload ? Stage.WORK : Stage.DONE);
      return upload ? request.durationNanos() : 0;
    }
    long usual = Math.max(Math.min(CHUNK_BYTES, bill.sliceBytes()), size / MOST_CHUNKS);
    long chunk = Math.min(size - bytesSent, usual);
    bytesSent += chunk;
    boolean stopped = (upload ? bill.requestBytes(chunk) : bill.responseBytes(chunk)) != null;
    return stopped ? -1 : bill.pauseNanos();
  }

  private void enter(Stage next) {
    stage = next;
    bytesSent = 0;
  }

  private void refused() {
    land(Ticket.Ending.FAILED, Objects.requireNonNull(recorder.takeBlame()));
  }

  private void land(Ticket.Ending ending, @Nullable Blame blame) {
    ticket.finish(ending);
    fate.accept(blame);
    landing.accept(this, blame);
  }
}
