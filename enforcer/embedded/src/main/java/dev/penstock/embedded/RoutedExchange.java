package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.RequestCharges;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** One admitted request of a Vert.x Web router, until its response has ended. */
final class RoutedExchange {
  /** Vert.x does not tell when a response ends after its connection has closed. */
  private static final long END_CHECK_NANOS = Duration.ofMillis(20).toNanos();

  private static final long WATCH_MILLIS = 1000;
  private static final int SWITCHING_PROTOCOLS = 101;

  /** As the sidecar's. A reset with no error may pass for the end of a whole response. */
  private static final long ENHANCE_YOUR_CALM = 0xb;

  final Permit permit;
  private final RoutingContext context;
  private final Context eventLoop;
  private final AtomicBoolean finished = new AtomicBoolean();
  private volatile long watch = -1;
  private long chargedResponseBytes;

  RoutedExchange(RoutingContext context, Permit permit) {
    this.context = context;
    this.permit = permit;
    this.eventLoop = context.vertx().getOrCreateContext();
    context.addEndHandler(end -> ended(end.succeeded()));
    attach();
  }

  /** Rerouting drops all of this, so it is then done again. Twice does no harm. */
  void attach() {
    HttpServerResponse response = context.response();
    if (!response.headWritten()) {
      permit.headers().forEach(response::putHeader);
      context.addHeadersEndHandler(_ -> takeCosts(response.headers()));
      if (!permit.hasEnded()) {
        context.addBodyEndHandler(_ -> finish(!response.closed()));
      }
    }
  }

  /**
   * Looks for an end that no handler hears of: that of a WebSocket, or of a response on which the
   * application has set handlers, which replace the router's.
   */
  void watch() {
    if (!permit.hasEnded()) {
      watch = context.vertx().setTimer(WATCH_MILLIS, due -> look());
    }
  }

  private void look() {
    // An upgrade takes the channel from the HTTP connection, which then learns nothing of it.
    boolean disconnected =
        context.request().connection() instanceof ConnectionBase connection
            && !connection.channel().isOpen();
    HttpServerResponse response = context.response();
    if (disconnected || response.closed()) {
      ended(false);
    } else if (response.ended() && response.getStatusCode() != SWITCHING_PROTOCOLS) {
      ended(true);
    } else {
      watch();
    }
  }

  static void refuse(RoutingContext context, Refusal refusal) {
    HttpServerResponse response = context.response();
    if (response.ended() || response.closed()) {
      return;
    }
    if (response.headWritten()) {
      // A cut response must not look complete.
      response.reset(ENHANCE_YOUR_CALM);
      return;
    }
    response.setChunked(false).setStatusCode(refusal.status());
    response.headers().remove("content-length").remove("content-encoding");
    refusal.headers().forEach(response::putHeader);
    response.end(Buffer.buffer(refusal.body()));
    if (!context.request().isEnded()) {
      context.request().resume();
    }
  }

  /** Completes when a paced bucket has paid for the responses before this one. */
  Future<Void> awaitTurn(RequestCharges bill) {
    if (permit.sliceBytes() < Integer.MAX_VALUE) {
      // The response's first byte, paid early to learn of the debt.
      bill.responseBytes(++chargedResponseBytes);
    }
    return after(bill.pauseNanos());
  }

  Future<Void> write(Buffer part) {
    RequestCharges bill = permit.bill();
    if (bill == null) {
      return context.response().write(part);
    }
    int length = Math.min(part.length(), permit.sliceBytes());
    chargedResponseBytes += length;
    Refusal stop = bill.responseBytes(length);
    if (stop != null) {
      refuse(context, stop);
      return Future.failedFuture(new RefusedException(stop));
    }
    return after(bill.pauseNanos())
        .compose(due -> context.response().write(part.slice(0, length)))
        .compose(
            written ->
                length == part.length()
                    ? Future.succeededFuture()
                    // In a task of its own, or a large part would nest a call for each slice.
                    : nextTask().compose(now -> write(part.slice(length, part.length()))));
  }

  private void takeCosts(MultiMap headers) {
    headers.getAll(CostHeader.NAME).forEach(permit::chargeAfterwards);
    headers.remove(CostHeader.NAME);
  }

  private void ended(boolean whole) {
    stopWatching();
    boolean mayWorkOn =
        !whole
            && context.request().version() != HttpVersion.HTTP_2
            && !context.response().headWritten();
    long grace = mayWorkOn ? permit.hangUpGraceNanos() : 0;
    if (grace > 0) {
      awaitApplication(permit.clock().nanos() + grace);
    } else {
      finish(whole);
    }
  }

  /** The client has gone, but the slots are the application's until it answers. */
  private void awaitApplication(long deadlineNanos) {
    HttpServerResponse response = context.response();
    if (response.headWritten() || response.ended() || permit.clock().nanos() >= deadlineNanos) {
      finish(false);
    } else {
      context
          .vertx()
          .timer(END_CHECK_NANOS, TimeUnit.NANOSECONDS)
          .onComplete(due -> awaitApplication(deadlineNanos));
    }
  }

  private void stopWatching() {
    if (watch >= 0) {
      context.vertx().cancelTimer(watch);
    }
  }

  private void finish(boolean served) {
    if (finished.getAndSet(true)) {
      return;
    }
    stopWatching();
    permit.end(served ? Ending.SERVED : Ending.FAILED);
    // After the end, so that bytes that have gone already only count, and interrupt nothing.
    RequestCharges bill = permit.bill();
    if (bill != null) {
      bill.requestBytes(context.request().bytesRead());
      bill.responseBytes(Math.max(0, context.response().bytesWritten() - chargedResponseBytes));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private Future<Void> after(long nanos) {
    if (nanos == 0) {
      return Future.succeededFuture();
    }
    Promise<Void> due = Promise.promise();
    permit.startPause(nanos).thenRun(() -> eventLoop.runOnContext(due::complete));
    return due.future();
  }

  private Future<Void> nextTask() {
    return Future.future(due -> eventLoop.runOnContext(due::complete));
  }
}
