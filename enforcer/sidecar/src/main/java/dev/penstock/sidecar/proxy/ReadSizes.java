package dev.penstock.sidecar.proxy;

import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/**
 * Sizes reads: large for a fast stream, but small for all while stalled bodies hold much memory,
 * since each of those holds one read.
 */
final class ReadSizes extends DefaultMaxMessagesRecvByteBufAllocator {
  private static final int LEAST_BYTES = 2 << 10;
  private static final int MOST_BYTES = 256 << 10;

  private final ByteBudget stalled;

  ReadSizes(ByteBudget stalled) {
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
        return next > LEAST_BYTES && stalled.isTight() ? LEAST_BYTES : next;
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
