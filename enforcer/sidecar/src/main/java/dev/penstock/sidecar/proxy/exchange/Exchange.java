package dev.penstock.sidecar.proxy.exchange;

import static java.util.Objects.requireNonNull;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyMemory;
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
public final class Exchange<H extends MessageHead> {
  enum Phase {
    WAITING,
    CONNECTING,
    FORWARDED,
    ANSWERED,
    ENDED
  }

  /** An exchange with its relays, without its head and its ticket. */
  private static final int OWN_BYTES = 384;

  final ProxyWorker worker;
  public final ProxiedRequest<H> request;
  public final BodyRelay<H> upload = new BodyRelay<>(this, true);
  public final BodyRelay<H> download = new BodyRelay<>(this, false);

  private final Endpoint.Downstream<H> downstream;
  private final UpstreamPool<H> pool;
  private final MemoryAccount.Claim claim;
  private Endpoint.@Nullable Upstream<H> upstream;
  private @Nullable ProxyAdmission admission;

  private @Nullable SlowClientTimer slowClientTimer;
  private @Nullable ClientHangUp hangUp;

  private Phase phase = Phase.WAITING;
  private boolean retried;
  private boolean costIsFinal;
  private boolean tunnel;
  private boolean tunnelAbandoned;

  public Exchange(
      ProxiedRequest<H> request, Endpoint.Downstream<H> downstream, UpstreamPool<H> pool) {
    this.worker = pool.worker;
    this.request = request;
    this.downstream = downstream;
    this.pool = pool;
    this.claim = request.from.memory().newClaim();
  }

  public void start() {
    worker.shared.requestBegan();
    upload.readFrom(downstream);
    if (request.bodyless) {
      upload.close();
    }
    ProxyAdmission taken = worker.takeAdmission();
    admission = taken;
    if (!request.from.memory().hasRoomFor(OWN_BYTES + request.memoryBytes())) {
      fail(ProxyFault.OUT_OF_BUFFER);
      return;
    }
    Ticket.State verdict = taken.ticket.admit(request);
    if (verdict != Ticket.State.WAITING) {
      onVerdict(verdict);
      return;
    }
    taken.ticket.whenDecided(worker.loop, this::onVerdict);
    taken.trim();
    if (claimMemory()) {
      upload.pump();
    }
  }

  void onVerdict(Ticket.State verdict) {
    if (verdict == Ticket.State.REFUSED) {
      refuse(admission().ticket.refusal());
      return;
    }
    phase = Phase.CONNECTING;
    admission().trim();
    if (!claimMemory()) {
      return;
    }
    ProxyHeaders.appendForwardedFor(request.head(), request.from.text());
    admission().onAdmitted(request.head());
    pool.connect(this, false);
    if (phase == Phase.CONNECTING) {
      upload.pump();
    }
  }

  public void onConnected(Endpoint.Upstream<H> connected) {
    phase = Phase.FORWARDED;
    admission().onForwarded();
    upstream = connected;
    download.readFrom(connected);
    connected.sendHead(request.head(), request.bodyless);
    if (retried || !request.bodyless || !connected.mayNeedRetry()) {
      forgetHead();
    }
    upload.sendTo(connected, null, admission().ticket.charges());
    forwardHangUp();
  }

  public void onInterim(H head) {
    processOwnHeaders(head, false);
    if (head.status() != 100 || slowClientTimer().onContinue(worker.nanos())) {
      downstream.sendInterim(head);
    }
  }

  void sendContinue() {
    downstream.sendContinue();
  }

  public void onResponse(H head, boolean last) {
    phase = Phase.ANSWERED;
    forgetHead();
    admission().ticket.responded(head.status());
    costIsFinal = admission().ticket.charges().isMetered() && !head.allowsTrailers();
    processOwnHeaders(head, false);
    if (hangUp != null && hangUp.isClientGone()) {
      if (!last && awaitsCost()) {
        download.sendTo(downstream, null, admission().ticket.charges());
        onClientHungUp(true);
        return;
      }
      if (!last) {
        admission().chargeDropped(head);
      }
      cancel();
      return;
    }
    admission().ticket.addHeaders(head::add);
    if (last) {
      downstream.sendHead(head, true);
      download.close();
      onRelayed();
      return;
    }
    download.sendTo(downstream, head, admission().ticket.charges());
    forwardHangUp();
  }

  /** One of the two bodies has been forwarded completely. */
  void onRelayed() {
    if (phase == Phase.ANSWERED && download.isDone()) {
      // An application may answer first and read afterwards, but its slot is for the answer.
      admission().ticket.finish(Ticket.Ending.SERVED);
      if (upload.isDone()) {
        end();
        requireNonNull(upstream).release();
        downstream.release();
      }
    }
    forwardHangUp();
  }

  /**
   * Charges the costs that a head or trailers report, and strips the {@code Penstock-*} headers.
   */
  void processOwnHeaders(H fields, boolean fromClient) {
    if (!fromClient) {
      admission().onResponseFields(fields);
    }
    ProxyHeaders.strip(fields);
  }

  /** The response just given has switched both connections to another protocol. */
  public void onTunnel() {
    tunnel = true;
    download.sendHeldHead();
    if (!isEnded()) {
      upload.reopen();
    }
  }

  /** The share that bodies count against while they cannot be forwarded. */
  public MemoryBudget bufferBudget() {
    return phase == Phase.WAITING ? worker.shared.memory.waiting : worker.shared.memory.buffers;
  }

  /** Ends the exchange, and returns false, if there is no room for it. */
  private boolean claimMemory() {
    ProxyMemory memory = worker.shared.memory;
    long bytes = OWN_BYTES + request.memoryBytes() + admission().ticketBytes;
    boolean fits = claim.set(phase == Phase.WAITING ? memory.waiting : memory.all, bytes);
    if (!fits) {
      fail(ProxyFault.OUT_OF_BUFFER);
    }
    return fits;
  }

  /** Once a head is forwarded, only a retry needs it. */
  private void forgetHead() {
    if (request.hasHead()) {
      request.forgetHead();
      claimMemory();
    }
  }

  /**
   * Sends the request once more, on a new connection, unless it was sent twice already or its head
   * or body is gone. The caller knows that this does no harm, and has detached from the exchange.
   */
  public boolean retry() {
    if (!request.hasHead() || phase != Phase.FORWARDED || hasHungUp()) {
      return false;
    }
    retried = true;
    phase = Phase.CONNECTING;
    upstream = null;
    pool.connect(this, true);
    return true;
  }

  /** The application has closed its connection, or sent what is not HTTP. */
  public void onUpstreamLost() {
    if (download.hasEnded() || !hasHungUp()) {
      endUploadOr(() -> fail(ProxyFault.APPLICATION_BROKE_OFF));
    } else {
      cancel();
    }
  }

  public void onUpstreamReset(long errorCode) {
    if (errorCode == Http2Error.REFUSED_STREAM.code() && phase == Phase.FORWARDED) {
      admission().onTurnedAway(); // The client will send it again, and must not pay twice.
    }
    endUploadOr(() -> abort(errorCode));
  }

  /** An application that has answered in full may stop reading. */
  private void endUploadOr(Runnable otherwise) {
    if (download.hasEnded()) {
      upload.close();
      onRelayed();
    } else {
      otherwise.run();
    }
  }

  public void onClientHungUp(boolean gone) {
    hangUp = hangUp != null ? hangUp : new ClientHangUp(this);
    hangUp.notice(gone);
    forwardHangUp();
  }

  /** The client has reset its stream, or left in the middle of its body. */
  public void onClientReset(long errorCode) {
    if (isAnswered() && awaitsCost()) {
      onClientHungUp(true);
    } else {
      abort(errorCode);
    }
  }

  /** An application that does not read never learns of that, so the slot has a deadline. */
  public void onTunnelClosedByClient() {
    tunnelAbandoned = true;
    endTunnelAfterGrace();
  }

  void endTunnelAfterGrace() {
    Runnable end =
        () -> {
          if (tunnelAbandoned || slowClientTimer().isTunnelBlocked()) {
            cancel();
          }
        };
    if (holdsSlot() && !admission().ticket.clientLeft(worker.loop, end)) {
      end.run();
    }
  }

  private void forwardHangUp() {
    if (hangUp != null && upstream != null && hangUp.mayBePassedOn()) {
      upstream.forwardHangUp();
    }
  }

  public void sweep(long nowNanos) {
    if (phase == Phase.FORWARDED || phase == Phase.ANSWERED) {
      if (worker.shared.memory.all.isTight()) {
        forgetHead();
      }
      slowClientTimer().sweep(nowNanos, holdsSlot() && !downstream.mayStayIdle());
    }
  }

  private SlowClientTimer slowClientTimer() {
    slowClientTimer = slowClientTimer != null ? slowClientTimer : new SlowClientTimer(this);
    return slowClientTimer;
  }

  public void fail(ProxyFault fault) {
    if (!isEnded()) {
      refuse(worker.shared.refusalFor(fault));
    }
  }

  public void refuse(Refusal refusal) {
    if (endEarly(Http2Error.CANCEL.code())) {
      downstream.refuse(refusal);
    }
  }

  public void cancel() {
    abort(Http2Error.CANCEL.code());
  }

  public void abort(long errorCode) {
    if (endEarly(errorCode)) {
      downstream.abort(errorCode);
    }
  }

  private boolean endEarly(long errorCode) {
    if (isEnded()) {
      return false;
    }
    end();
    if (upstream != null) {
      upstream.abort(errorCode);
    }
    return true;
  }

  private void end() {
    phase = Phase.ENDED;
    upload.close();
    download.close();
    if (hangUp != null) {
      hangUp.stop();
    }
    admission().close();
    admission = null;
    request.forgetHead();
    claim.release();
    worker.shared.requestEnded();
  }

  public BodyRelay<H> relayFrom(Endpoint<H> end) {
    return end.equals(downstream) ? upload : download;
  }

  public BodyRelay<H> relayTo(Endpoint<H> end) {
    return end.equals(downstream) ? download : upload;
  }

  Phase phase() {
    return phase;
  }

  boolean hasHungUp() {
    return hangUp != null;
  }

  public boolean isAnswered() {
    return phase == Phase.ANSWERED;
  }

  public boolean isEnded() {
    return phase == Phase.ENDED;
  }

  boolean isTunnel() {
    return tunnel;
  }

  /** Whether the response, or its trailers, may yet bring a cost. */
  boolean awaitsCost() {
    return admission != null && !costIsFinal && admission.ticket.awaitsCost();
  }

  boolean holdsSlot() {
    return admission != null && admission.ticket.holdsSlot();
  }

  ProxyAdmission admission() {
    return requireNonNull(admission);
  }
}
