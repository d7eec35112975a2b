package dev.penstock.sidecar.memory;

import dev.penstock.engine.memory.MemoryBudget;

/**
 * The memory that one connection and its requests hold. Confined to its event loop.
 *
 * <p>As memory runs out, three rules decide who is refused. A large account goes before a small
 * one, as {@link MemoryBudget} describes. A peer must leave a sixteenth of what it holds free for
 * other peers. And new work goes before work that has begun.
 */
public final class MemoryAccount {
  private static final int PEER_RATIO = 16;

  private final MemoryAccounts accounts;
  private final MemoryAccounts.Peer peer;

  // Invariant: the sum of its claims.
  private long bytes;

  MemoryAccount(MemoryAccounts accounts, MemoryAccounts.Peer peer) {
    this.accounts = accounts;
    this.peer = peer;
  }

  /** Whether it may begin a connection or a request of this size. Claims nothing. */
  public boolean hasRoomFor(long more) {
    return accounts.budget.roomFor(bytes + more) - more >= keptForOtherPeers();
  }

  /** Work that has begun counts half its size. */
  private boolean mayKeep(MemoryBudget share) {
    long size = Math.min(bytes, MemoryBudget.LARGE_BYTES) / 2;
    return share.roomFor(size) >= 0 && accounts.budget.roomFor(size) >= keptForOtherPeers();
  }

  private long keptForOtherPeers() {
    return peer.bytes * accounts.loops / PEER_RATIO;
  }

  public Claim newClaim() {
    return new Claim();
  }

  /** One thing that the account holds, whose size and purpose may change. */
  public final class Claim {
    private MemoryBudget budget = accounts.budget;
    private long claimed;

    /** As below, for memory that has no share of its own. */
    public boolean set(long now) {
      return set(accounts.budget, now);
    }

    /**
     * Replaces the claim. The bytes are in memory already, so it is always recorded.
     *
     * @return false if it grew and there is no room, so that its holder should give up
     */
    public boolean set(MemoryBudget share, long now) {
      if (!share.equals(budget)) {
        release();
        budget = share;
      }
      long more = now - claimed;
      add(more);
      return more <= 0 || mayKeep(share);
    }

    public void release() {
      add(-claimed);
    }

    private void add(long more) {
      if (more != 0) {
        claimed += more;
        bytes += more;
        peer.bytes += more;
        budget.add(more);
      }
    }
  }
}
