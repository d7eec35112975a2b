package dev.penstock.sidecar.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

/** Copies bytes that cannot be forwarded yet. */
public final class Buffers {
  private Buffers() {}

  /** Returns one buffer with the unread bytes of both, and takes ownership of them. */
  public static ByteBuf join(ByteBuf first, ByteBuf second) {
    int more = second.readableBytes();
    try {
      ByteBuf joined = first.maxFastWritableBytes() >= more ? first : move(first, more);
      return joined.writeBytes(second);
    } finally {
      second.release();
    }
  }

  /** The memory that a buffer keeps alive, which for a slice is all of the buffer behind it. */
  public static int pinnedBytes(ByteBuf bytes) {
    ByteBuf behind = bytes.unwrap();
    return (behind != null ? behind : bytes).capacity();
  }

  /** Counts the line feeds between two indexes. */
  public static long countLines(ByteBuf bytes, int start, int end) {
    long lines = 0;
    for (int at = start; (at = bytes.indexOf(at, end, (byte) '\n') + 1) > 0; ) {
      lines++;
    }
    return lines;
  }

  /** Moves bytes to a buffer of their own, since a slice pins all of the buffer behind it. */
  public static ByteBuf move(ByteBuf bytes, int spare) {
    ByteBufAllocator allocator = Sockets.ALLOCATOR;
    int capacity = allocator.calculateNewCapacity(bytes.readableBytes() + spare, Integer.MAX_VALUE);
    ByteBuf moved = allocator.directBuffer(capacity).writeBytes(bytes);
    bytes.release();
    return moved;
  }
}
