package dev.penstock.sidecar.proxy.context;

import dev.penstock.engine.memory.MemoryBudget;

/** The enforcer's memory budget, and the most of it that the proxy spends on each purpose. */
public final class ProxyMemory {
  /** An ordinary head is shorter, so a flood of long ones cannot keep it out. */
  private static final int LONG_HEAD_BYTES = 32 << 10;

  /** Connections, streams and admitted requests count against this directly. */
  public final MemoryBudget all;

  /** Waiting requests, with their heads and what has come of their bodies. */
  public final MemoryBudget waiting;

  /** Bytes that have been read and not yet sent. These are outside the heap. */
  public final MemoryBudget buffers;

  /** HTTP/2 streams that stay open only because their client does not read its refusal. */
  public final MemoryBudget unreadRefusals;

  /**
   * What HTTP/2 streams may send beyond their first window. It is a promise, and takes no memory.
   */
  public final MemoryBudget wideWindows;

  private final MemoryBudget longHeads;

  ProxyMemory(MemoryBudget all, long waitingBytes) {
    this.all = all;
    long tenth = all.limit() / 10;
    waiting = all.share(waitingBytes);
    buffers = all.share(4 * tenth);
    longHeads = buffers.share(tenth);
    unreadRefusals = all.share(tenth);
    wideWindows = new MemoryBudget(2 * tenth);
  }

  /** Where a head or trailers of that size count, while they have only partly arrived. */
  public MemoryBudget forUnfinishedHead(long bytes, MemoryBudget ifShort) {
    return bytes > LONG_HEAD_BYTES ? longHeads : ifShort;
  }

  /** The memory held or promised for unfinished heads, waiting requests, refusals and bodies. */
  public long heldBytes() {
    return waiting.claimed() + buffers.claimed() + unreadRefusals.claimed() + wideWindows.claimed();
  }
}
