package dev.penstock.runtime.pool;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Refusal;
import dev.penstock.engine.pool.CancellableFutures;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.RefusalStyle;
import dev.penstock.runtime.client.OperatorClient;
import dev.penstock.runtime.settings.StartException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes an enforcer's pool calls, on its own ledger or on the operator's. Thread-safe. */
public final class Pools implements AutoCloseable {
  private final Engine engine;
  private final LedgerBackend ledger;
  private volatile Map<LimitId, RefusalStyle> styles = Map.of();

  Pools(Engine engine, LedgerBackend ledger) {
    this.engine = engine;
    this.ledger = ledger;
  }

  /**
   * With a ledger of this process's own, which also tells the engine of pauses.
   *
   * @param folder null for no ledger, in an enforcer that therefore accepts no policy with a pool
   * @throws StartException if the folder is damaged or in use
   */
  public static Pools local(Engine engine, Clock clock, @Nullable Path folder) {
    if (folder == null) {
      return new Pools(
          engine, call -> CompletableFuture.completedFuture(Refused.unknown(call.pool())));
    }
    try {
      return new Pools(
          engine, new LocalLedger(StateFolder.claim(folder), clock, engine::setPaused));
    } catch (IOException e) {
      throw new StartException(String.valueOf(e.getMessage()), e);
    }
  }

  /** With the operator's ledger. Pauses reach the engine through the ConfigMap. */
  public static Pools remote(Engine engine, Clock clock, OperatorClient operator) {
    OperatorLedger.Post post = (json, timeout) -> operator.post(PoolWire.PATH, json, timeout);
    return new Pools(engine, new OperatorLedger(post, clock));
  }

  /** Takes the engine's new policies. Blocks until a ledger of our own has taken them too. */
  public void apply(List<Policy> active) {
    Map<LimitId, RefusalStyle> latest = new HashMap<>();
    for (Policy policy : active) {
      for (Limit limit : policy.limits()) {
        if (limit.rule() instanceof PoolSpec) {
          latest.put(new LimitId(policy.name(), limit.name()), limit.refusal());
        }
      }
    }
    ledger.apply(active);
    styles = latest;
  }

  /** Completes on any thread, and never fails. Cancelling the result ends a wait. */
  public CompletableFuture<PoolAnswer> call(PoolCall call) {
    // A delete goes on regardless: a hold can outlive its pool.
    if (!styles.containsKey(call.pool()) && !(call instanceof PoolCall.Delete)) {
      return CompletableFuture.completedFuture(Refused.unknown(call.pool()));
    }
    return CancellableFutures.map(ledger.call(call), answer -> counted(call.pool(), answer));
  }

  private PoolAnswer counted(LimitId pool, PoolAnswer answer) {
    if (answer instanceof PoolAnswer.Held held) {
      held.refusingPools().forEach(objector -> engine.countHold(objector, true));
      if (!held.refusingPools().contains(pool)) {
        engine.countHold(pool, false);
      }
    } else if (answer instanceof Refused refused) {
      refused.refusingPools().forEach(objector -> engine.countHold(objector, true));
    }
    return answer;
  }

  /** What a client is told, in the style of the pool that refused. */
  public Refusal refusal(PoolCall call, Refused refused) {
    if (refused.cause() == Cause.UNKNOWN_POOL) {
      return Refusal.of(404, refused.detail());
    }
    if (refused.refusingPools().isEmpty()) {
      return Refusal.ofPool(call.pool(), RefusalStyle.DEFAULT, false, refused.detail());
    }
    LimitId pool = refused.refusingPools().get(0);
    RefusalStyle style = styles.getOrDefault(pool, RefusalStyle.DEFAULT);
    return Refusal.ofPool(pool, style, refused.cause() == Cause.NEVER_FITS, refused.detail());
  }

  /** For metrics. Empty in a pod, whose pools the operator measures. */
  public Map<LimitId, PoolState> states() {
    return ledger.states();
  }

  /** Blocks until the commit under way has ended. */
  @Override
  public void close() {
    ledger.close();
  }
}
