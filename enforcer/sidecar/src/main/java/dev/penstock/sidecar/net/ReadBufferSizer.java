package dev.penstock.sidecar.net;

import dev.penstock.engine.memory.MemoryBudget;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/**
 * Sizes reads: small for a connection that brings little, and large for one that streams. Every
 * stalled body holds one read, so the more they hold, the smaller all reads get: n slow clients
 * settle at {@code sharedBytes / (n + SHARES)} each.
 */
final class ReadBufferSizer extends DefaultMaxMessagesRecvByteBufAllocator {
  private static final int LEAST_BYTES = 2 << 10;
  private static final int MOST_BYTES = 256 << 10;

  private static final int SHARES = 32;

  private final MemoryBudget stalled;

  /** Well below the limit, since the smallest reads need room too. */
  private final long sharedBytes;

  ReadBufferSizer(MemoryBudget stalled) {
    // One read for each turn of the loop, so that it is flushed before the next is made.
    super(1);
    this.stalled = stalled;
    this.sharedBytes = stalled.limit() / 8 * 3;
  }

  @Override
  @SuppressWarnings("deprecation") // The interface's own return type.
  public Handle newHandle() {
    return new MaxMessageHandle() {
      private int next = LEAST_BYTES;

      @Override
      public int guess() {
        long share = (sharedBytes - stalled.claimed()) / SHARES;
        return (int) Math.min(next, Long.highestOneBit(Math.max(LEAST_BYTES, share)));
      }

      @Override
      public void lastBytesRead(int bytes) {
        super.lastBytesRead(bytes);
        if (bytes == attemptedBytesRead()) {
          next = Math.min(MOST_BYTES, Math.max(next, bytes * 8));
        } else if (bytes > 0 && bytes < next / 8) {
          next = Math.max(LEAST_BYTES, next / 2);
        }
      }
    };
  }
}
