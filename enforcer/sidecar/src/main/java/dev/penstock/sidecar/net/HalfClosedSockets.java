package dev.penstock.sidecar.net;

import io.netty.channel.Channel;
import io.netty.channel.epoll.AbstractEpollStreamChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.Native;
import java.lang.reflect.Method;

/**
 * Keeps a connection writable after its peer has closed its side.
 *
 * <p>Netty 4.2.20 takes a socket out of the epoll set when no event on it is of interest, and
 * cannot put it back: the next write that has to wait fails. Setting the edge-triggered flag keeps
 * the socket in the set, and wakes nobody. Netty has no public way to do that.
 */
public final class HalfClosedSockets {
  private static final Method SET_FLAG = findSetFlag();

  private HalfClosedSockets() {}

  /** Must be called within the event that reports the close. */
  public static void keepWritable(Channel channel) {
    if (channel instanceof EpollSocketChannel && channel.isActive()) {
      try {
        SET_FLAG.invoke(channel, Native.EPOLLET);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("cannot keep a half-closed connection writable", e);
      }
    }
  }

  private static Method findSetFlag() {
    try {
      Method method =
          AbstractEpollStreamChannel.class.getSuperclass().getDeclaredMethod("setFlag", int.class);
      method.setAccessible(true);
      return method;
    } catch (NoSuchMethodException e) {
      throw new LinkageError("Netty's epoll channel has changed", e);
    }
  }
}
