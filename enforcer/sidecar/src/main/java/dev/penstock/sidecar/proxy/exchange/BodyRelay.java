package dev.penstock.sidecar.proxy.exchange;

import static java.util.Objects.requireNonNull;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.time.Clock;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.net.Buffers;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * Carries one body from one endpoint of an exchange to the other: no faster than the sink takes it
 * and the budgets allow, and charged before it is sent.
 *
 * <p>Bytes that cannot go on wait in the backlog, while the source gets back-pressure: an HTTP/1
 * connection is not read, and an HTTP/2 stream gets no more window. So a relay holds at most one
 * read or one window, whatever the body's size.
 */
public final class BodyRelay<H extends MessageHead> {
  /** The most to send at a time, so that one stream cannot fill a connection's queue. */
  private static final int SLICE_BYTES = 256 << 10;

  private final Exchange<H> exchange;
  private final boolean upload;
  private @Nullable Endpoint<H> source;
  private @Nullable Endpoint<H> sink;
  private RequestCharges charges = RequestCharges.NONE;

  /** A response's head, kept until its first bytes are paid for, so that they can be refused. */
  private @Nullable H heldHead;

  private @Nullable ByteBuf backlog;
  private @Nullable H trailers;
  private boolean ended;
  private boolean done;
  private boolean paused;
  private boolean discarding;
  private long bytesSent;
  private MemoryAccount.@Nullable Claim claim;

  // Under Pace: the bytes at the front of the backlog that are charged, and wait for the alarm.
  private int paidBytes;
  private Clock.@Nullable Alarm pace;

  BodyRelay(Exchange<H> exchange, boolean upload) {
    this.exchange = exchange;
    this.upload = upload;
  }

  void readFrom(Endpoint<H> source) {
    this.source = source;
  }

  /** The head goes first, unless it has gone already. */
  void sendTo(Endpoint<H> sink, @Nullable H head, RequestCharges charges) {
    this.sink = sink;
    this.charges = charges;
    heldHead = head;
    if (!charges.isMetered()) {
      sendHeldHead();
    } else if (head != null) {
      exchange.worker.defer(this::sendHeldHead);
    }
    pump();
  }

  void sendHeldHead() {
    H head = heldHead;
    if (head != null && sink != null) {
      heldHead = null;
      sink.sendHead(head, false);
    }
  }

  /** Takes ownership of a piece of the body. */
  public void onData(ByteBuf data, boolean last) {
    if (done) {
      data.release();
      return;
    }
    ended = last;
    if (data.isReadable()) {
      backlog = backlog == null ? data : Buffers.join(backlog, data);
    } else {
      data.release();
    }
    pump();
  }

  public void onTrailers(H received) {
    if (!done) {
      exchange.processOwnHeaders(received, upload);
      trailers = received;
      ended = true;
      pump();
    }
  }

  /**
   * Sends what the sink can take, and pauses the source if bytes remain. Safe to call at any time.
   */
  public void pump() {
    if (discarding) {
      drop();
      return;
    }
    Endpoint<H> to = sink;
    while (!done && to != null && backlog != null && pace == null) {
      int bytes = paidBytes > 0 ? paidBytes : Math.min(backlog.readableBytes(), SLICE_BYTES);
      bytes = Math.min(bytes, to.writableBytes());
      if (bytes == 0) {
        break;
      }
      if (charges.isMetered() && paidBytes == 0) {
        pay(Math.min(bytes, charges.sliceBytes()));
      } else {
        send(to, backlog, bytes);
      }
    }
    if (done) {
      return;
    }
    if (ended && backlog == null && to != null) {
      sendEnd(to);
    } else {
      setBackPressure(to == null || backlog != null || to.writableBytes() == 0);
    }
  }

  /** The receiver has gone. Reads the rest of the body all the same, to get to its trailers. */
  void discard() {
    discarding = true;
    heldHead = null;
    pump();
  }

  private void drop() {
    if (done || sink == null) {
      return;
    }
    Refusal stop = null;
    if (backlog != null) {
      int bytes = backlog.readableBytes();
      backlog.release();
      backlog = null;
      stop = charges.responseBytes(bytes - paidBytes);
      paidBytes = 0;
      requireNonNull(source).onForwarded(bytes);
    }
    if (ended || stop != null) {
      exchange.cancel();
    } else {
      setBackPressure(false);
    }
  }

  private void pay(int bytes) {
    Refusal stop = upload ? charges.requestBytes(bytes) : charges.responseBytes(bytes);
    if (stop != null) {
      exchange.refuse(stop);
      return;
    }
    paidBytes = bytes;
    pace = charges.pace(exchange.worker.loop, this::onPaced);
  }

  private void onPaced() {
    pace = null;
    pump();
  }

  private void send(Endpoint<H> to, ByteBuf from, int bytes) {
    boolean all = bytes == from.readableBytes();
    boolean last = all && ended && trailers == null;
    if (all) {
      backlog = null;
    }
    paidBytes = Math.max(0, paidBytes - bytes);
    bytesSent += bytes;
    sendHeldHead();
    to.sendData(all ? from : from.readRetainedSlice(bytes), last);
    if (last) {
      complete();
    } else if (source != null) {
      source.onForwarded(bytes);
    }
  }

  private void sendEnd(Endpoint<H> to) {
    sendHeldHead();
    if (trailers != null) {
      to.sendTrailers(trailers);
    } else {
      to.sendData(Unpooled.EMPTY_BUFFER, true);
    }
    complete();
  }

  private void complete() {
    close();
    setBackPressure(false);
    exchange.onRelayed();
  }

  private void setBackPressure(boolean stalled) {
    if (stalled != paused && source != null) {
      paused = stalled;
      source.setPaused(stalled);
    }
    if (backlog != null
        && backlog.unwrap() != null
        && backlog.maxCapacity() == backlog.capacity()) {
      backlog = Buffers.move(backlog, 0);
    }
    claimMemory();
  }

  /** Claims what could not be sent, and ends the exchange if there is no room for it. */
  private void claimMemory() {
    long bytes =
        (backlog == null ? 0 : backlog.capacity())
            + (trailers == null ? 0 : trailers.memoryBytes());
    if (claim == null && bytes > 0) {
      claim = exchange.request.from.memory().newClaim();
    }
    if (claim != null && !claim.set(exchange.bufferBudget(), bytes)) {
      exchange.fail(ProxyFault.OUT_OF_BUFFER);
    }
  }

  /** Drops whatever is left, or notes that there is no body. */
  void close() {
    ended = true;
    done = true;
    heldHead = null;
    trailers = null;
    if (claim != null) {
      claim.release();
    }
    if (backlog != null) {
      backlog.release();
      backlog = null;
    }
    if (pace != null) {
      pace.cancel();
    }
  }

  /** After an upgrade, the bytes of the new protocol follow as a second body. */
  void reopen() {
    ended = false;
    done = false;
  }

  /** Whether the source has given all of the body. */
  public boolean hasEnded() {
    return ended;
  }

  boolean isDone() {
    return done;
  }

  boolean waitsForSource() {
    return !ended && !paused && sink != null;
  }

  boolean waitsForSink() {
    return !done && paused && pace == null;
  }

  /** The bytes that the network has taken. */
  long bytesDelivered() {
    return bytesSent - (sink == null ? 0 : sink.unsentBytes());
  }
}
