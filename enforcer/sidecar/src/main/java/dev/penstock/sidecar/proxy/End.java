package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;

/**
 * Where an exchange meets the client or the application: an HTTP/1 connection or an HTTP/2 stream.
 * An end never calls its exchange from within one of these methods.
 */
interface End<H extends Head> {
  /** Sends a head; {@code last} if there is no body. */
  void sendHead(H head, boolean last);

  /** Sends, and takes over, a piece of the body. */
  void sendData(ByteBuf data, boolean last);

  void sendTrailers(H trailers);

  /** How many bytes it takes now. After 0, it calls {@link Relay#pump} when that has changed. */
  int room();

  /** Stops or resumes reading the body, where the protocol has no better back-pressure. */
  void setPaused(boolean paused);

  /** That many bytes of the body that it read have been passed on. */
  void passedOn(int bytes);

  /** The memory taken by what it has read and not handed over. */
  long unreadBytes();

  /** What it has been given to send and the network has not taken. */
  long unsentBytes();

  /** The exchange is over, and the response was whole. */
  void release();

  /** The exchange is over, and the peer must see that it broke off; in HTTP/2, with this code. */
  void abort(long errorCode);

  /** The client's end. */
  interface Client<H extends Head> extends End<H> {
    /** Sends a 1xx response. */
    void sendInterim(H head);

    /** Sends a 100 of the proxy's own. */
    void sendContinue();

    /** Ends the exchange with a refusal or, if a response has begun, by breaking that off. */
    void refuse(Refusal refusal);

    /** Whether both sides may rightly stay silent for long, as in a WebSocket or a gRPC call. */
    boolean isConversation();
  }

  /** The application's end. */
  interface Application<H extends Head> extends End<H> {
    /** Lets the application see that the client has closed its side, and goes on reading. */
    void passOnHangUp();
  }
}
