package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.Costs;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.util.AsciiString;
import org.jspecify.annotations.Nullable;

/** Describes an exchange to its {@link Ticket}. Used again after {@link #close}. */
final class ProxyAdmission {

  private static final AsciiString GRPC_STATUS = AsciiString.cached("grpc-status");

  final Ticket ticket;
  private final ProxyWorker worker;

  /** The memory that the ticket took when it was last trimmed. */
  long ticketBytes;

  private @Nullable String requestId;

  /** How the request ends unless it is answered. */
  private Ending ending = Ending.NEVER_SERVED;

  ProxyAdmission(ProxyWorker worker) {
    this.worker = worker;

    this.ticket = worker.shared.engine.newTicket();
  }

  void trim() {
    ticketBytes = ticket.trim();
  }

  /** Names the request to an application that is to report its cost. */
  void onAdmitted(MessageHead request) {
    if (ticket.charges().wantsReports()) {
      requestId = worker.shared.observer.requestBegan(ticket.keepCharges());
      request.add(ProxyHeaders.REQUEST_ID, requestId);
    }
  }

  void onForwarded() {
    ending = Ending.FAILED;
  }

  /** The application has said that it did nothing with the request. */
  void onTurnedAway() {
    ending = Ending.NEVER_SERVED;
  }

  /** Reads the costs and the gRPC status in a response's head or trailers. */
  void onResponseFields(MessageHead fields) {
    if (ticket.charges().isMetered()) {
      fields.values(ProxyHeaders.COST).forEach(this::chargeCostHeader);
    }
    if (ticket.needsFinish()) {
      fields.values(GRPC_STATUS).forEach(ticket::respondedWithGrpcStatus);
    }
  }

  private void chargeCostHeader(CharSequence value) {
    try {
      ticket.charges().reportAfterwards(Costs.parse(value));
    } catch (IllegalArgumentException _) {
      worker.shared.observer.faulted(ProxyFault.BAD_COST);
    }
  }

  /** Counts a body that is dropped unread, if its head gives its length. */
  void chargeDropped(MessageHead response) {
    for (CharSequence length : response.values(HttpHeaderNames.CONTENT_LENGTH)) {
      ticket.charges().responseBytes(Long.parseLong(length.toString()));
    }
  }

  void close() {
    ticket.finish(ending);
    ending = Ending.NEVER_SERVED;
    trim();
    if (requestId != null) {
      worker.shared.observer.requestEnded(requestId);
      requestId = null;
    }
    worker.recycle(this);
  }
}
