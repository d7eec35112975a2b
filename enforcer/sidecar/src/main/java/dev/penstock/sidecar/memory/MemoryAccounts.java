package dev.penstock.sidecar.memory;

import dev.penstock.engine.memory.MemoryBudget;
import io.netty.channel.Channel;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/**
 * Opens the accounts of one event loop's connections, and sums them by peer. Confined to that loop.
 */
public final class MemoryAccounts {
  /** What one address holds on this loop. */
  static final class Peer {
    int connections;
    long bytes;
  }

  public final MemoryBudget budget;

  /** Connections go to the loops in turn, so a peer holds about as much on each. */
  final int loops;

  private final Map<InetAddress, Peer> peers = new HashMap<>();

  public MemoryAccounts(MemoryBudget budget, int loops) {
    this.budget = budget;
    this.loops = loops;
  }

  /** Opens the account of a client's connection, which counts as its peer's until it closes. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public MemoryAccount open(Channel channel, InetAddress address) {
    Peer peer = peers.computeIfAbsent(address, _ -> new Peer());
    peer.connections++;
    channel
        .closeFuture()
        .addListener(
            _ -> {
              if (--peer.connections == 0) {
                peers.remove(address);
              }
            });
    return new MemoryAccount(this, peer);
  }

  /** Opens an account that is judged by its own size alone. */
  public MemoryAccount open() {
    return new MemoryAccount(this, new Peer());
  }
}
