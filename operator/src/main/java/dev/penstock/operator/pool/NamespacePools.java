package dev.penstock.operator.pool;

import dev.penstock.engine.pool.Ledger;
import dev.penstock.engine.pool.PauseChange;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One namespace's ledger, and what the rest of the operator knows of it. */
final class NamespacePools implements Ledger.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(NamespacePools.class);

  final String name;
  final Ledger ledger;
  private final ClusterStorage storage;
  private final PoolGauges gauges;
  private final PoolListener listener;

  /** The last that were durable, also while the ledger is out of reach. */
  private volatile @Nullable Map<LimitId, PoolState> states;

  private volatile @Nullable String failure;

  NamespacePools(
      String name,
      ClusterStorage storage,
      Clock clock,
      Executor workers,
      MeterRegistry registry,
      PoolListener listener) {
    this.name = name;
    this.storage = storage;
    this.listener = listener;
    gauges = new PoolGauges(registry, name);
    ledger = new Ledger(storage, clock, workers, this);
  }

  /**
   * Until the holds have been read, nothing is known to be paused, and pods must not be told so.
   */
  void awaitFirstRead() {
    if (states == null) {
      ledger.caughtUp().join();
    }
    if (states == null) {
      throw new IllegalStateException("Cannot read the holds: " + failure);
    }
  }

  Map<LimitId, PoolState> states() {
    return Objects.requireNonNullElse(states, Map.of());
  }

  /** A ledger that is failing may have lost its namespace, and keeps none that it can act on. */
  boolean keepsHolds() {
    return failure == null && storage.keepsHolds();
  }

  @Override
  public void changed(Map<LimitId, PoolState> latest) {
    Map<LimitId, PoolState> earlier = states();
    states = latest;
    failure = null;
    listener.changed(name, !PoolState.pausedAmong(latest).equals(PoolState.pausedAmong(earlier)));
    gauges.show(latest);
    PauseChange.between(earlier, latest).forEach(change -> listener.pausedOrResumed(name, change));
  }

  @Override
  public void failed(Exception cause) {
    String message = String.valueOf(cause.getMessage());
    if (!message.equals(failure)) {
      LOG.warn("The ledger of the namespace {} is out of reach: {}", name, message);
      LOG.debug("The cause", cause);
    }
    failure = message;
  }

  void close() {
    var _ =
        ledger
            .close()
            .thenRun(
                () -> {
                  gauges.show(Map.of());
                  storage.releaseMemory();
                });
  }
}
