package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;

/**
 * Where an exchange meets the client or the application: an HTTP/1 connection or an HTTP/2 stream.
 * An end never calls its exchange from within one of these methods.
 */
public interface Endpoint<H extends MessageHead> {
  /** Sends a head; {@code last} if there is no body. */
  void sendHead(H head, boolean last);

  /** Sends, and takes over, a piece of the body. */
  void sendData(ByteBuf data, boolean last);

  void sendTrailers(H trailers);

  /**
   * How many bytes it takes now. After 0, it calls {@link BodyRelay#pump} when that has changed.
   */
  int writableBytes();

  /** Stops or resumes reading the body, where the protocol has no better back-pressure. */
  void setPaused(boolean paused);

  /** That many bytes of the body that it read have been passed on. */
  void onForwarded(int bytes);

  /** The memory taken by what it has read and not handed over. */
  long unreadBytes();

  /** What it has been given to send and the network has not taken. */
  long unsentBytes();

  /** The exchange is over, and the response was whole. */
  void release();

  /** The exchange is over, and the peer must see that it broke off; in HTTP/2, with this code. */
  void abort(long errorCode);

  /** The client's end. */
  interface Downstream<H extends MessageHead> extends Endpoint<H> {
    /** Sends a 1xx response. */
    void sendInterim(H head);

    /** Sends a 100 of the proxy's own. */
    void sendContinue();

    /** Ends the exchange with a refusal or, if a response has begun, by breaking that off. */
    void refuse(Refusal refusal);

    /** Whether both sides may rightly stay silent for long, as in a WebSocket or a gRPC call. */
    boolean mayStayIdle();

    /** Whether a lack of memory makes its reads smaller, so that no request need be refused. */
    boolean shrinksReads();
  }

  /** The application's end. */
  interface Upstream<H extends MessageHead> extends Endpoint<H> {
    /** Lets the application see that the client has closed its side, and goes on reading. */
    void forwardHangUp();
  }
}
