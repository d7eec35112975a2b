package dev.penstock.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Picks the leader, by a Lease whose holder's name carries its address. The Operator SDK's own
 * election will not do: it cannot write the last counts before it lets go of the Lease.
 */
final class Election implements AutoCloseable {
  static final String LEASE = "penstock";

  private final String identity;
  private final Duration renewDeadline;
  private final LeaderElector elector;
  private volatile String holder = "";
  private volatile long validUntilNanos = System.nanoTime();
  private @Nullable CompletableFuture<?> running;

  Election(
      KubernetesClient client,
      String namespace,
      String address,
      Duration lease,
      Runnable onWon,
      Runnable onLost) {
    identity = address + "_" + UUID.randomUUID();
    renewDeadline = lease.multipliedBy(2).dividedBy(3);
    var config =
        new LeaderElectionConfig(
            new TimedLock(namespace),
            lease,
            renewDeadline,
            lease.dividedBy(15),
            new LeaderCallbacks(onWon, onLost, name -> holder = name == null ? "" : name),
            true,
            LEASE);
    elector = client.leaderElector().withConfig(config).build();
  }

  void start() {
    running = elector.start();
  }

  /** False as soon as a renewal is overdue, even in a process that has just been unfrozen. */
  boolean isLeader() {
    return System.nanoTime() - validUntilNanos < 0;
  }

  /** The address of another replica that holds the Lease. */
  Optional<String> otherLeader() {
    String name = holder;
    int end = name.lastIndexOf('_');
    return end < 0 || name.equals(identity)
        ? Optional.empty()
        : Optional.of(name.substring(0, end));
  }

  /** Gives the Lease up, so that another replica need not wait for it to run out. */
  @Override
  public void close() {
    if (running != null) {
      running.cancel(true);
    }
  }

  private final class TimedLock extends LeaseLock {
    TimedLock(String namespace) {
      super(namespace, LEASE, Election.this.identity);
    }

    @Override
    public synchronized void create(KubernetesClient client, LeaderElectionRecord record) {
      timed(record, () -> super.create(client, record));
    }

    @Override
    public synchronized void update(KubernetesClient client, LeaderElectionRecord record) {
      timed(record, () -> super.update(client, record));
    }

    private void timed(LeaderElectionRecord record, Runnable write) {
      long before = System.nanoTime();
      write.run();
      boolean ours = identity().equals(record.getHolderIdentity());
      validUntilNanos = ours ? before + renewDeadline.toNanos() : before;
    }
  }
}
