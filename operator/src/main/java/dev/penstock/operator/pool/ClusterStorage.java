package dev.penstock.operator.pool;

import dev.penstock.engine.pool.LedgerStorage;
import dev.penstock.engine.pool.LedgerStorage.Changes;
import dev.penstock.engine.pool.LedgerStorage.Contents;
import dev.penstock.engine.time.Clock;
import dev.penstock.operator.memory.SharedQuota;
import dev.penstock.policy.LimitId;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A namespace's ledger in the API server: one {@link LeaderTerm} after another. */
final class ClusterStorage implements LedgerStorage {
  private final HoldApi api;
  private final Clock clock;
  private final Executor writers;
  private final BooleanSupplier isLeader;
  private final SharedQuota memory;
  private final String namespace;
  private @Nullable LeaderTerm term;

  /**
   * Makes no request yet.
   *
   * @param isLeader only keeps replicas from taking the ledger from each other in turn. No hold is
   *     at risk if it is wrong.
   */
  ClusterStorage(
      HoldApi api,
      Clock clock,
      Executor writers,
      BooleanSupplier isLeader,
      SharedQuota memory,
      String namespace) {
    this.api = api;
    this.clock = clock;
    this.writers = writers;
    this.isLeader = isLeader;
    this.memory = memory;
    this.namespace = namespace;
  }

  @Override
  public Contents open(Runnable onOutsideChange) throws IOException {
    if (!isLeader.getAsBoolean()) {
      throw new IOException("this replica of the operator no longer leads.");
    }
    try {
      LeaderTerm taken = LeaderTerm.take(api, clock, writers, onOutsideChange);
      term = taken;
      memory.set(namespace, taken.bytes());
      return taken.contents();
    } catch (KubernetesClientException e) {
      throw explained(e);
    }
  }

  @Override
  public void commit(Changes changes, Set<LimitId> paused) throws IOException {
    try {
      LeaderTerm current = Objects.requireNonNull(term);
      current.commit(changes, paused);
      memory.set(namespace, current.bytes());
    } catch (KubernetesClientException e) {
      throw explained(e);
    }
  }

  @Override
  public Changes outsideChanges() throws IOException {
    try {
      LeaderTerm current = Objects.requireNonNull(term);
      Changes changes = current.outsideChanges();
      memory.set(namespace, current.bytes());
      return changes;
    } catch (KubernetesClientException e) {
      throw explained(e);
    }
  }

  /** A round's own holds count from the next round on. */
  @Override
  public boolean hasRoom() {
    return memory.hasCapacityFor(namespace);
  }

  /** Safe on any thread. After a failure, as it was before, since the holds will be read again. */
  boolean keepsHolds() {
    return memory.isUsedBy(namespace);
  }

  /** For good, after {@link #close}. */
  void releaseMemory() {
    memory.set(namespace, 0);
  }

  @Override
  public void close() {
    LeaderTerm ending = term;
    term = null;
    if (ending != null) {
      ending.end();
    }
  }

  private static IOException explained(KubernetesClientException e) {
    String why =
        e.getStatus() == null
            ? "the API server does not answer."
            : "the API server says: " + e.getStatus().getMessage();
    return new IOException(why, e);
  }
}
