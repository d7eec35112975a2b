package dev.penstock.sidecar.proxy;

import static java.util.Objects.requireNonNull;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket;
import io.netty.handler.codec.http2.Http2Error;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response, in either protocol. The path is {@link #start}, {@link #onVerdict},
 * {@link #onConnected}, {@link #onResponse} and {@link #onRelayed}; every other method is a way to
 * leave it.
 *
 * <p>Every way out goes through {@link #end}, which closes the admission and forgets it. That is
 * why a slot is freed exactly once, however many things go wrong at once.
 */
final class Exchange<H extends Head> {
  enum Phase {
    WAITING,
    CONNECTING,
    FORWARDED,
    ANSWERED,
    OVER
  }

  final Worker worker;
  final ClientRequest<H> request;
  final Relay<H> upload = new Relay<>(this, true);
  final Relay<H> download = new Relay<>(this, false);

  private final End.Client<H> client;
  private final Upstream<H> upstream;
  private End.@Nullable Application<H> application;
  private @Nullable Admission admission;

  private @Nullable Patience patience;
  private @Nullable HangUp hangUp;

  private Phase phase = Phase.WAITING;
  private int status;
  private boolean repeated;

  Exchange(Worker worker, ClientRequest<H> request, End.Client<H> client, Upstream<H> upstream) {
    this.worker = worker;
    this.request = request;
    this.client = client;
    this.upstream = upstream;
  }

  void start() {
    worker.commons.requestBegan();
    upload.readFrom(client);
    if (request.bodyless) {
      upload.close();
    }
    Admission taken = worker.takeAdmission();
    admission = taken;
    Ticket.State verdict = taken.ticket.admit(request);
    if (verdict == Ticket.State.WAITING) {
      taken.waitFor(this);
      onStalled(upload);
      upload.pump();
    } else {
      onVerdict(verdict);
    }
  }

  void onVerdict(Ticket.State verdict) {
    if (verdict == Ticket.State.REFUSED) {
      refuse(admission().ticket.refusal());
      return;
    }
    phase = Phase.CONNECTING;
    OwnFields.appendForwardedFor(request.head, request.from.text());
    admission().onAdmitted(request.head);
    upstream.connect(this, false);
    if (phase == Phase.CONNECTING) {
      upload.pump();
    }
  }

  void onConnected(End.Application<H> connected) {
    phase = Phase.FORWARDED;
    admission().onForwarded();
    application = connected;
    download.readFrom(connected);
    connected.sendHead(request.head, request.bodyless);
    upload.sendTo(connected, null, admission().bill());
    passOnHangUp();
  }

  void onInterim(H head) {
    inspect(head, false);
    if (head.status() != 100 || patience().invite(worker.nanos())) {
      client.sendInterim(head);
    }
  }

  void sendContinue() {
    client.sendContinue();
  }

  void onResponse(H head, boolean last) {
    phase = Phase.ANSWERED;
    status = head.status();
    inspect(head, false);
    if (hangUp != null && hangUp.isClientGone()) {
      if (!last) {
        admission().chargeDropped(head);
      }
      cancel();
      return;
    }
    admission().ticket.addHeaders(head::add);
    if (last) {
      client.sendHead(head, true);
      download.close();
      onRelayed();
      return;
    }
    download.sendTo(client, head, admission().bill());
    passOnHangUp();
  }

  /** One of the two bodies has been passed on whole. */
  void onRelayed() {
    if (phase == Phase.ANSWERED && download.isDone()) {
      // An application may answer first and read afterwards, but its slot is for the answer.
      admission().onAnswered(status);
      if (upload.isDone()) {
        end();
        requireNonNull(application).release();
        client.release();
      }
    }
    passOnHangUp();
  }

  /** Takes from a head or trailers what is meant for the enforcer alone. */
  void inspect(H fields, boolean fromClient) {
    if (!fromClient) {
      admission().chargeReported(fields);
    }
    OwnFields.strip(fields);
  }

  /** The response just given has switched both connections to another protocol. */
  void onTunnel() {
    download.releaseHead();
    if (!isOver()) {
      upload.reopen();
    }
  }

  /** A body is held up, and takes memory. */
  void onStalled(Relay<H> relay) {
    long bytes = relay.heldBytes();
    boolean fits =
        phase == Phase.WAITING
            ? admission().hold(bytes)
            : relay.claim(bytes) || request.head instanceof Http1Head; // Its reads shrink instead.
    if (!fits) {
      fail(Fault.OUT_OF_BUFFER);
    }
  }

  void onUnreachable() {
    if (!isOver()) {
      fail(Fault.APPLICATION_UNREACHABLE);
    }
  }

  /**
   * Sends the request once more, on a new connection, unless it was sent twice already or its body
   * is gone. The caller knows that this does no harm, and has let go of the exchange.
   */
  boolean repeat() {
    if (repeated || !request.bodyless || phase != Phase.FORWARDED || hasHungUp()) {
      return false;
    }
    repeated = true;
    phase = Phase.CONNECTING;
    application = null;
    upstream.connect(this, true);
    return true;
  }

  /** The application has closed its connection, or sent what is not HTTP. */
  void onApplicationLost() {
    if (download.hasEnded() || !hasHungUp()) {
      endUploadOr(() -> fail(Fault.APPLICATION_BROKE_OFF));
    } else {
      cancel();
    }
  }

  void onApplicationReset(long errorCode) {
    if (errorCode == Http2Error.REFUSED_STREAM.code() && phase == Phase.FORWARDED) {
      admission().onTurnedAway(); // The client will send it again, and must not pay twice.
    }
    endUploadOr(() -> abort(errorCode));
  }

  /** An application that has answered in full may stop listening. */
  private void endUploadOr(Runnable otherwise) {
    if (download.hasEnded()) {
      upload.close();
      onRelayed();
    } else {
      otherwise.run();
    }
  }

  void onClientHungUp(boolean gone) {
    hangUp = hangUp != null ? hangUp : new HangUp(this);
    hangUp.notice(gone);
    passOnHangUp();
  }

  private void passOnHangUp() {
    if (hangUp != null && application != null && hangUp.mayBePassedOn()) {
      application.passOnHangUp();
    }
  }

  void sweep(long nowNanos) {
    if (phase == Phase.FORWARDED || phase == Phase.ANSWERED) {
      patience().sweep(nowNanos, holdsSlot() && !client.isConversation());
    }
  }

  private Patience patience() {
    patience = patience != null ? patience : new Patience(this);
    return patience;
  }

  void fail(Fault fault) {
    refuse(worker.commons.refusalFor(fault));
  }

  void refuse(Refusal refusal) {
    if (breakOff(Http2Error.CANCEL.code())) {
      client.refuse(refusal);
    }
  }

  void cancel() {
    abort(Http2Error.CANCEL.code());
  }

  void abort(long errorCode) {
    if (breakOff(errorCode)) {
      client.abort(errorCode);
    }
  }

  private boolean breakOff(long errorCode) {
    if (isOver()) {
      return false;
    }
    end();
    if (application != null) {
      application.abort(errorCode);
    }
    return true;
  }

  private void end() {
    phase = Phase.OVER;
    upload.close();
    download.close();
    if (hangUp != null) {
      hangUp.stop();
    }
    admission().close();
    admission = null;
    worker.commons.requestEnded();
  }

  Relay<H> relayFrom(End<H> end) {
    return end == client ? upload : download;
  }

  Relay<H> relayTo(End<H> end) {
    return end == client ? download : upload;
  }

  Phase phase() {
    return phase;
  }

  boolean hasHungUp() {
    return hangUp != null;
  }

  boolean isAnswered() {
    return phase == Phase.ANSWERED;
  }

  boolean isOver() {
    return phase == Phase.OVER;
  }

  boolean holdsSlot() {
    return admission != null && admission.holdsSlot();
  }

  Admission admission() {
    return requireNonNull(admission);
  }
}
