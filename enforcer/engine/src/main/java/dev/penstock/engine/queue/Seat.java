package dev.penstock.engine.queue;

import org.jspecify.annotations.Nullable;

/** What one request needs of one queue. Reused with its {@link SlotRequest}. */
public final class Seat {
  /** Why a request cannot have a queue's slot. */
  public enum Block {
    NONE,
    /** Its own key is at its limit. */
    KEY,
    TOTAL
  }

  FairQueue queue;
  Flow flow;
  Priority priority;

  /** False for a request's further keys, which take no more of the total than its first has. */
  boolean countsInTotal;

  /** The slot time that was counted in advance, to be corrected when the slot is freed. */
  long estimatedNanos;

  Block block = Block.NONE;
  @Nullable FlowBacklog backlog;

  Seat(FairQueue queue, Flow flow, Priority priority) {
    this.queue = queue;
    this.flow = flow;
    this.priority = priority;
  }

  /** What made the request wait or, once it is refused, what refused it. */
  public Block block() {
    return block;
  }

  /** Whether there is no slot at all for this key, so that waiting cannot help. */
  public boolean isClosed() {
    return queue.slotsFor(flow) == 0;
  }

  long virtualTime() {
    return flow.used.at(priority);
  }

  /** Only an enforced limit blocks real requests, and only a dry run blocks simulated ones. */
  Block blockNow(boolean dryRun) {
    if (!queue.appliesTo(dryRun)) {
      return Block.NONE;
    }
    if (flow.isAtLimit()) {
      return Block.KEY;
    }
    return queue.isFull() ? Block.TOTAL : Block.NONE;
  }
}
