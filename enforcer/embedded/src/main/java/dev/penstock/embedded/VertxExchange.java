package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket.Ending;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.atomic.AtomicBoolean;

/** One admitted request of a Vert.x Web router, until its response has ended. */
final class VertxExchange {
  /** Vert.x does not tell when a response ends after its connection has closed. */
  private static final long END_CHECK_MILLIS = 20;

  private static final long WATCH_MILLIS = 1000;
  private static final int SWITCHING_PROTOCOLS = 101;

  /** As the sidecar's. A reset with no error may pass for the end of a whole response. */
  private static final long ENHANCE_YOUR_CALM = 0xb;

  final Permit permit;
  private final RequestCharges charges;
  private final RoutingContext context;
  private final Context eventLoop;
  private final AtomicBoolean finished = new AtomicBoolean();
  private volatile boolean started;
  private volatile long watch = -1;
  private long chargedResponseBytes;

  VertxExchange(RoutingContext context, Permit permit) {
    this.context = context;
    this.permit = permit;
    this.charges = permit.charges();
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
        context.addBodyEndHandler(_ -> finish(response.closed() ? Ending.FAILED : Ending.SERVED));
      }
    }
  }

  /**
   * Looks for an end that no handler hears of: that of a WebSocket, or of a response on which the
   * application has set handlers, which replace the router's.
   */
  void watch() {
    if (!permit.hasEnded()) {
      watch = context.vertx().setTimer(WATCH_MILLIS, due -> checkForEnd());
    }
  }

  private void checkForEnd() {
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
    MultiMap headers = response.headers();
    headers.names().stream().filter(ReplacedResponse::loses).toList().forEach(headers::remove);
    refusal.headers().forEach(response::putHeader);
    response.end(Buffer.buffer(refusal.body()));
    if (!context.request().isEnded()) {
      context.request().resume();
    }
  }

  /** Completes when a paced bucket has paid for the responses before this one. */
  Future<Void> awaitTurn() {
    if (charges.isPaced()) {
      // The response's first byte, paid early to learn of the debt.
      charges.responseBytes(++chargedResponseBytes);
    }
    return pace();
  }

  /** Whether the handlers may run. If the client has left meanwhile, its slots are free already. */
  boolean start() {
    started = true;
    if (context.response().closed()) {
      finish(Ending.NEVER_SERVED);
    }
    return !finished.get();
  }

  Future<Void> write(Buffer part) {
    if (!charges.isMetered()) {
      return context.response().write(part);
    }
    int length = Math.min(part.length(), charges.sliceBytes());
    chargedResponseBytes += length;
    Refusal stop = charges.responseBytes(length);
    if (stop != null) {
      refuse(context, stop);
      return Future.failedFuture(new RefusedException(stop));
    }
    return pace()
        .compose(due -> context.response().write(part.slice(0, length)))
        .compose(
            written ->
                length == part.length()
                    ? Future.succeededFuture()
                    // In a task of its own, or a large part would nest a call for each slice.
                    : nextTask().compose(now -> write(part.slice(length, part.length()))));
  }

  private void takeCosts(MultiMap headers) {
    if (headers.contains(RequestCharges.COST_HEADER)) {
      headers.getAll(RequestCharges.COST_HEADER).forEach(permit::chargeAfterwards);
      headers.remove(RequestCharges.COST_HEADER);
    }
  }

  private void ended(boolean whole) {
    stopWatching();
    // An HTTP/2 application is told of a reset, and one that has answered owes at most a trailer.
    boolean mayWorkOn =
        context.response().headWritten()
            ? permit.awaitsCost() && context.response().getStatusCode() != SWITCHING_PROTOCOLS
            : context.request().version() != HttpVersion.HTTP_2;
    if (whole) {
      finish(Ending.SERVED);
    } else if (!started) {
      finish(Ending.NEVER_SERVED);
    } else if (mayWorkOn && permit.clientLeft(this::onEventLoop, () -> finish(Ending.FAILED))) {
      awaitApplication();
    } else {
      finish(Ending.FAILED);
    }
  }

  /** The client has gone, but the slots are the application's until it answers and reports. */
  private void awaitApplication() {
    HttpServerResponse response = context.response();
    if (response.ended() || (response.headWritten() && !permit.awaitsCost())) {
      finish(Ending.FAILED);
    } else if (!finished.get()) {
      context.vertx().setTimer(END_CHECK_MILLIS, _ -> awaitApplication());
    }
  }

  private void stopWatching() {
    if (watch >= 0) {
      context.vertx().cancelTimer(watch);
    }
  }

  private void finish(Ending ending) {
    if (finished.getAndSet(true)) {
      return;
    }
    stopWatching();
    if (charges.wantsReports()) {
      // The headers are still here if the client left before they were written.
      takeCosts(context.response().headers());
      context
          .response()
          .trailers()
          .getAll(RequestCharges.COST_HEADER)
          .forEach(permit::chargeAfterwards);
    }
    permit.end(ending, ticket -> ticket.responded(context.response().getStatusCode()));
    // After the end, so that bytes that have gone already only count, and interrupt nothing.
    if (charges.isMetered()) {
      charges.requestBytes(context.request().bytesRead());
      charges.responseBytes(Math.max(0, context.response().bytesWritten() - chargedResponseBytes));
    }
  }

  private Future<Void> pace() {
    return charges.pauseNanos() == 0
        ? Future.succeededFuture()
        : Future.fromCompletionStage(permit.pace(), eventLoop);
  }

  private void onEventLoop(Runnable task) {
    eventLoop.runOnContext(_ -> task.run());
  }

  private Future<Void> nextTask() {
    return Future.future(due -> eventLoop.runOnContext(due::complete));
  }
}
