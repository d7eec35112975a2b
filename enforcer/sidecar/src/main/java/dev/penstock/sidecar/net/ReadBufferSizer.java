package dev.penstock.sidecar.net;

import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/**
 * Sizes reads: small for a connection that brings little, and large for one that streams. Every
 * stalled body holds one read, so the more they hold, the smaller all reads get: n slow clients
 * settle at {@code SHARED_BYTES / (n + SHARES)} each.
 */
final class ReadBufferSizer extends DefaultMaxMessagesRecvByteBufAllocator {
  private static final int LEAST_BYTES = 2 << 10;
  private static final int MOST_BYTES = 256 << 10;

  private static final long SHARED_BYTES = 24 << 20;
  private static final int SHARES = 64;

  private final MemoryBudget stalled;

  ReadBufferSizer(MemoryBudget stalled) {
    // One read for each turn of the loop, so that it is flushed before the next is made.
    super(1);
    this.stalled = stalled;
  }

  @Override
  @SuppressWarnings("deprecation") // The interface's own return type.
  public Handle newHandle() {
    return new MaxMessageHandle() {
      private int next = LEAST_BYTES;

      @Override
      public int guess() {
        long share = (SHARED_BYTES - stalled.claimed()) / SHARES;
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
