package dev.penstock.embedded;

import dev.penstock.engine.Bill;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import io.vertx.core.AsyncResult;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** One admitted request of a Vert.x Web router, until its response has ended. */
final class RoutedExchange {
  /** Vert.x does not tell when a response ends after its connection has closed. */
  private static final long END_CHECK_NANOS = Duration.ofMillis(20).toNanos();

  final Permit permit;
  private final RoutingContext context;
  private final Context eventLoop;
  private long chargedResponseBytes;

  RoutedExchange(RoutingContext context, Permit permit) {
    this.context = context;
    this.permit = permit;
    this.eventLoop = context.vertx().getOrCreateContext();
    permit.headers().forEach(context.response()::putHeader);
    context.addHeadersEndHandler(unused -> takeCosts(context.response().headers()));
    context.addEndHandler(this::ended);
  }

  static void refuse(RoutingContext context, Refusal refusal) {
    HttpServerResponse response = context.response();
    if (response.ended() || response.closed()) {
      return;
    }
    if (response.headWritten()) {
      // A cut response must not look complete.
      response.reset();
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
  Future<Void> awaitTurn(Bill bill) {
    if (permit.sliceBytes() < Integer.MAX_VALUE) {
      // The response's first byte, paid early to learn of the debt.
      bill.responseBytes(++chargedResponseBytes);
    }
    return after(bill.pauseNanos());
  }

  Future<Void> write(Buffer part) {
    Bill bill = permit.bill();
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
    headers.getAll(Permit.COST_HEADER).forEach(permit::chargeAfterwards);
    headers.remove(Permit.COST_HEADER);
  }

  private void ended(AsyncResult<Void> end) {
    boolean mayWorkOn =
        end.failed()
            && context.request().version() != HttpVersion.HTTP_2
            && !context.response().headWritten();
    long grace = mayWorkOn ? permit.hangUpGraceNanos() : 0;
    if (grace > 0) {
      awaitApplication(permit.clock().nanos() + grace);
    } else {
      finish(end.succeeded());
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

  private void finish(boolean served) {
    permit.end(served ? Ending.SERVED : Ending.FAILED);
    // After the end, so that bytes that have gone already only count, and interrupt nothing.
    Bill bill = permit.bill();
    if (bill != null) {
      bill.requestBytes(context.request().bytesRead());
      bill.responseBytes(Math.max(0, context.response().bytesWritten() - chargedResponseBytes));
    }
  }

  private Future<Void> after(long nanos) {
    if (nanos == 0) {
      return Future.succeededFuture();
    }
    Promise<Void> due = Promise.promise();
    permit.clock().after(nanos, () -> eventLoop.runOnContext(due::complete));
    return due.future();
  }

  private Future<Void> nextTask() {
    return Future.future(due -> eventLoop.runOnContext(due::complete));
  }
}
