package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import io.netty.handler.codec.http.HttpHeaderNames;
import org.jspecify.annotations.Nullable;

/** Charges one request's budgets for what the proxy can see of its cost. */
final class ExchangeMeter {
  final RequestCharges bill;
  private final ProxyContext shared;
  private final long forwardedNanos;
  private final @Nullable String requestId;

  /** Starts the meter, and names the request to an application that is to report its cost. */
  ExchangeMeter(ProxyContext shared, RequestCharges bill, MessageHead request) {
    this.shared = shared;
    this.bill = bill;
    this.forwardedNanos = shared.clock.nanos();
    this.requestId = bill.wantsReports() ? shared.observer.requestBegan(bill) : null;
    if (requestId != null) {
      request.add(ProxyHeaders.REQUEST_ID, requestId);
    }
  }

  /** Counts the costs that a response's head or trailers report. */
  void chargeReported(MessageHead head) {
    for (CharSequence value : head.values(ProxyHeaders.COST)) {
      try {
        bill.reportAfterwards(Costs.parse(value));
      } catch (IllegalArgumentException malformed) {
        shared.observer.faulted(ProxyFault.BAD_COST);
      }
    }
  }

  /** Counts a body that is dropped unread, if its head gives its length. */
  void chargeDropped(MessageHead response) {
    for (CharSequence length : response.values(HttpHeaderNames.CONTENT_LENGTH)) {
      bill.responseBytes(Long.parseLong(length.toString()));
    }
  }

  void chargeTime() {
    bill.upstreamNanos(shared.clock.nanos() - forwardedNanos);
  }

  /** The ticket is finished, and the proxy has nothing more to charge. */
  void close() {
    if (requestId != null) {
      shared.observer.requestEnded(requestId);
    }
  }
}
