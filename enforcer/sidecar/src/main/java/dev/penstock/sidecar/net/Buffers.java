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

  /** Moves bytes to a buffer of their own, since a slice pins all of the buffer behind it. */
  public static ByteBuf move(ByteBuf bytes, int spare) {
    ByteBufAllocator allocator = Sockets.ALLOCATOR;
    int capacity = allocator.calculateNewCapacity(bytes.readableBytes() + spare, Integer.MAX_VALUE);
    ByteBuf moved = allocator.directBuffer(capacity).writeBytes(bytes);
    bytes.release();
    return moved;
  }
}
