package dev.penstock.sidecar.proxy;

import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.cost.RequestCharges;
import io.netty.handler.codec.http.HttpHeaderNames;
import org.jspecify.annotations.Nullable;

/** Charges one request's budgets for what the proxy can see of its cost. */
final class Meter {
  final RequestCharges bill;
  private final Commons commons;
  private final long forwardedNanos;
  private final @Nullable String requestId;

  /** Starts the meter, and names the request to an application that is to report its cost. */
  Meter(Commons commons, RequestCharges bill, Head request) {
    this.commons = commons;
    this.bill = bill;
    this.forwardedNanos = commons.clock.nanos();
    this.requestId = bill.wantsReports() ? commons.observer.requestBegan(bill) : null;
    if (requestId != null) {
      request.add(OwnFields.REQUEST_ID, requestId);
    }
  }

  /** Counts the costs that a response's head or trailers report. */
  void chargeReported(Head head) {
    for (CharSequence value : head.values(OwnFields.COST)) {
      try {
        bill.reportAfterwards(Costs.parse(value));
      } catch (IllegalArgumentException malformed) {
        commons.observer.faulted(Fault.BAD_COST);
      }
    }
  }

  /** Counts a body that is dropped unread, if its head gives its length. */
  void chargeDropped(Head response) {
    for (CharSequence length : response.values(HttpHeaderNames.CONTENT_LENGTH)) {
      bill.responseBytes(Long.parseLong(length.toString()));
    }
  }

  void chargeTime() {
    bill.upstreamNanos(commons.clock.nanos() - forwardedNanos);
  }

  /** The ticket is finished, and the proxy has nothing more to charge. */
  void close() {
    if (requestId != null) {
      commons.observer.requestEnded(requestId);
    }
  }
}
