package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;

/**
 * One side of an exchange: an HTTP/1 connection or an HTTP/2 stream. An endpoint never calls its
 * exchange from within one of these methods.
 */
public interface Endpoint<H extends MessageHead> {
  /** Sends a head; {@code last} if there is no body. */
  void sendHead(H head, boolean last);

  /** Sends a piece of the body, and takes ownership of the buffer. */
  void sendData(ByteBuf data, boolean last);

  void sendTrailers(H trailers);

  /**
   * How many bytes it can send now. After 0, it calls {@link BodyRelay#pump} when that has changed.
   */
  int writableBytes();

  /** Stops or resumes reading the body, where the protocol has no better back-pressure. */
  default void setPaused(boolean paused) {}

  /** That many of the body bytes that it read have been forwarded, so it may give back window. */
  default void onForwarded(int bytes) {}

  /** What it has been given to send and the network has not taken. */
  default long unsentBytes() {
    return 0;
  }

  /** The exchange has ended with a complete response. */
  void release();

  /** The exchange has failed, and the peer must see that. HTTP/2 sends this error code. */
  void abort(long errorCode);

  /** The client's side. */
  interface Downstream<H extends MessageHead> extends Endpoint<H> {
    /** Sends a 1xx response. */
    void sendInterim(H head);

    /** Sends a 100 of the proxy's own. */
    void sendContinue();

    /** Ends the exchange with a refusal or, if a response has begun, by aborting it. */
    void refuse(Refusal refusal);

    /** Whether both sides may be idle for a long time, as in a WebSocket or a gRPC call. */
    boolean mayStayIdle();
  }

  /** The application's side. */
  interface Upstream<H extends MessageHead> extends Endpoint<H> {
    /** Lets the application see that the client has closed its side, and goes on reading. */
    void forwardHangUp();

    /** Whether the application may yet turn out not to have seen the request. */
    boolean mayNeedRetry();
  }
}
