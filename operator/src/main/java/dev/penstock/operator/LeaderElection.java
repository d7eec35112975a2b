package dev.penstock.operator;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ManagedObjects;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Picks the leader, by a Lease whose holder's name carries its address.
 *
 * <p>A Lease has run out when this replica has seen it unchanged for its duration. The times in it
 * are for people only. Fabric8's elector compares them with its own clock, so that a replica whose
 * clock is ahead takes a live Lease, and if it then dies nobody leads until the others catch up.
 */
final class LeaderElection implements AutoCloseable {
  static final String LEASE = "penstock";

  private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);

  private final KubernetesClient client;
  private final String namespace;
  private final String identity;
  private final Duration lease;
  private final Runnable onWon;
  private final Runnable onLost;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private volatile String holder = "";
  private volatile long validUntilNanos = System.nanoTime();

  // Guarded by this. A replica wins at most once, and does nothing once it is over.
  private @Nullable LeaseSpec seen;
  private long seenAtNanos;
  private boolean won;
  private boolean over;
  private boolean failing;

  LeaderElection(
      KubernetesClient client,
      String namespace,
      String address,
      Duration lease,
      Runnable onWon,
      Runnable onLost) {
    this.client = client;
    this.namespace = namespace;
    this.identity = address + "_" + UUID.randomUUID();
    this.lease = lease;
    this.onWon = onWon;
    this.onLost = onLost;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  void start() {
    thread.scheduleWithFixedDelay(this::step, 0, lease.toMillis() / 15, TimeUnit.MILLISECONDS);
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

  private synchronized void step() {
    if (over) {
      return;
    }
    try {
      takeOrRenew();
      failing = false;
    } catch (RuntimeException e) {
      if (!failing) {
        LOG.warn("Cannot reach the Lease, and will keep trying: {}", ApiErrors.describe(e));
      }
      failing = true;
    }
    if (!won && isLeader()) {
      won = true;
      onWon.run();
    } else if (won && !isLeader()) {
      over = true;
      onLost.run();
    }
  }

  private void takeOrRenew() {
    Lease stored = read();
    long now = System.nanoTime();
    LeaseSpec spec =
        stored == null || stored.getSpec() == null ? new LeaseSpec() : stored.getSpec();
    if (!spec.equals(seen)) {
      seen = spec;
      seenAtNanos = now;
      holder = Objects.requireNonNullElse(spec.getHolderIdentity(), "");
    }
    int seconds = Objects.requireNonNullElse(spec.getLeaseDurationSeconds(), 0);
    boolean free = holder.isEmpty() || now - seenAtNanos > TimeUnit.SECONDS.toNanos(seconds);
    if (!holder.equals(identity) && (won || !free)) {
      validUntilNanos = now;
    } else if (ApiErrors.unless(ApiErrors.CONFLICT, () -> write(stored, identity)).isPresent()) {
      // It stops leading well before any other replica may start.
      validUntilNanos = now + lease.toNanos() * 2 / 3;
    }
  }

  private @Nullable Lease read() {
    return client.leases().inNamespace(namespace).withName(LEASE).get();
  }

  /** Fails with a conflict unless the Lease is still as {@code stored}. */
  private Lease write(@Nullable Lease stored, String newHolder) {
    var now = ZonedDateTime.now(ZoneOffset.UTC);
    var draft =
        stored != null
            ? stored.edit()
            : new LeaseBuilder().withMetadata(ManagedObjects.metadata(namespace, LEASE));
    var spec =
        draft
            .editOrNewSpec()
            .withHolderIdentity(newHolder)
            .withLeaseDurationSeconds((int) lease.toSeconds())
            .withRenewTime(now);
    if (!newHolder.equals(holder)) {
      spec.withAcquireTime(now);
    }
    return ManagedObjects.save(client, spec.endSpec().build());
  }

  /** Gives the Lease up, so that another replica need not wait for it to run out. */
  @Override
  public synchronized void close() {
    over = true;
    thread.shutdown();
    if (!isLeader()) {
      return;
    }
    validUntilNanos = System.nanoTime();
    try {
      Lease stored = read();
      if (stored != null && identity.equals(stored.getSpec().getHolderIdentity())) {
        write(stored, "");
      }
    } catch (RuntimeException e) {
      LOG.warn("Cannot give the Lease up: {}", ApiErrors.describe(e));
    }
  }
}
