package dev.penstock.sidecar.net;

import dev.penstock.runtime.settings.StartException;
import io.netty.channel.unix.Errors;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.channels.NotYetConnectedException;

/** Classifies, words and logs what sockets throw. */
public final class SocketErrors {
  private static final System.Logger LOG = System.getLogger(SocketErrors.class.getName());

  private SocketErrors() {}

  /** Linux reports a reset as EPIPE, the first time, only if the peer had ended its data before. */
  public static boolean followsOrderlyClose(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Errors.NativeIoException io) {
        return io.expectedErr() == Errors.ERRNO_EPIPE_NEGATIVE;
      }
    }
    return false;
  }

  /** Netty's epoll throws the second of these for a read from a socket that was just reset. */
  public static boolean isNetworkFailure(Throwable thrown) {
    return thrown instanceof IOException || thrown instanceof NotYetConnectedException;
  }

  /** Logs what was thrown on a connection, unless it is an ordinary network failure. */
  public static void logIfUnexpected(Throwable thrown) {
    if (!isNetworkFailure(thrown)) {
      LOG.log(Level.ERROR, "Closing a connection after an unexpected error", thrown);
    }
  }

  public static StartException cannotListen(InetSocketAddress address, Throwable cause) {
    return new StartException(
        "cannot listen on " + SocketAddresses.format(address) + ": " + reason(cause), cause);
  }

  /** The message of a socket error, without the system call that Netty puts before it. */
  static String reason(Throwable failure) {
    return String.valueOf(failure.getMessage()).replaceFirst("^\\w+\\(\\.\\.\\) failed[^:]*: ", "");
  }
}
