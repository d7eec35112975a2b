package dev.penstock.redirect;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;

/** The kernel's netfilter socket, reached through the C library since Java has no netlink. */
final class NetfilterSocket {
  private static final int AF_NETLINK = 16;
  private static final int SOCK_RAW = 3;
  private static final int NETLINK_NETFILTER = 12;
  private static final int REPLY_BYTES = 8192;

  private static final StructLayout CALL_STATE = Linker.Option.captureStateLayout();
  private static final FunctionDescriptor SOCKET =
      FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
  private static final FunctionDescriptor SEND_OR_RECV =
      FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
  private static final FunctionDescriptor STRERROR = FunctionDescriptor.of(ADDRESS, JAVA_INT);

  private NetfilterSocket() {}

  /** Sends a request and returns the first reply. The process's exit closes the socket. */
  static byte[] exchange(byte[] request) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment sent = arena.allocateFrom(JAVA_BYTE, request);
      MemorySegment reply = arena.allocate(REPLY_BYTES);
      int socket = (int) systemCall("socket", SOCKET, AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER);
      systemCall("send", SEND_OR_RECV, socket, sent, sent.byteSize(), 0);
      long length = systemCall("recv", SEND_OR_RECV, socket, reply, reply.byteSize(), 0);
      return reply.asSlice(0, length).toArray(JAVA_BYTE);
    }
  }

  /** An exception with the C library's words for an error number. */
  static IOException failure(int errno) {
    var text = (MemorySegment) invoke(function("strerror", STRERROR), errno);
    return new IOException(text.reinterpret(Long.MAX_VALUE).getString(0));
  }

  /** Calls a function that fails by returning -1 and setting {@code errno}. */
  private static long systemCall(String name, FunctionDescriptor type, Object... arguments)
      throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment state = arena.allocate(CALL_STATE);
      MethodHandle function = function(name, type, Linker.Option.captureCallState("errno"));
      long result = ((Number) invoke(function.bindTo(state), arguments)).longValue();
      if (result == -1) {
        throw failure(state.get(JAVA_INT, CALL_STATE.byteOffset(groupElement("errno"))));
      }
      return result;
    }
  }

  private static MethodHandle function(
      String name, FunctionDescriptor type, Linker.Option... options) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
  }

  private static Object invoke(MethodHandle function, Object... arguments) {
    try {
      return function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new LinkageError("the arguments do not fit " + function.type(), e);
    }
  }
}
