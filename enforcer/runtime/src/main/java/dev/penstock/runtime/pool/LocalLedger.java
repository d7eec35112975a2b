package dev.penstock.runtime.pool;

import dev.penstock.engine.pool.Ledger;
import dev.penstock.engine.pool.PauseChange;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A standalone enforcer's own ledger. */
final class LocalLedger implements LedgerBackend, Ledger.Listener {
  private static final System.Logger LOG = System.getLogger(LocalLedger.class.getName());

  private final StateFolder folder;
  private final Consumer<Set<LimitId>> onPausedChange;

  private final Ledger ledger;
  private volatile Map<LimitId, PoolState> states = Map.of();
  private @Nullable String lastFailure;

  LocalLedger(StateFolder folder, Clock clock, Consumer<Set<LimitId>> onPausedChange) {
    this.folder = folder;
    this.onPausedChange = onPausedChange;
    ledger = new Ledger(folder, clock, Thread::startVirtualThread, this);
  }

  @Override
  public void apply(List<Policy> active) {
    ledger.apply(active);
    // A pool that was paused must be so again before the first request is let in.
    ledger.caughtUp().join();
  }

  @Override
  public CompletableFuture<PoolAnswer> call(PoolCall call) {
    return ledger.call(call);
  }

  @Override
  public Map<LimitId, PoolState> states() {
    return states;
  }

  @Override
  public void changed(Map<LimitId, PoolState> latest) {
    Map<LimitId, PoolState> earlier = states;
    states = latest;
    lastFailure = null;
    Set<LimitId> paused = PoolState.pausedAmong(latest);
    if (!paused.equals(PoolState.pausedAmong(earlier))) {
      onPausedChange.accept(paused);
    }
    PauseChange.between(earlier, latest).forEach(change -> LOG.log(Level.INFO, change.message()));
  }

  @Override
  public void failed(Exception cause) {
    if (!Objects.equals(cause.getMessage(), lastFailure)) {
      LOG.log(Level.ERROR, "The ledger is out of reach: " + cause.getMessage());
    }
    lastFailure = cause.getMessage();
  }

  @Override
  public void close() {
    ledger.close().join();

    try {
      folder.release();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
