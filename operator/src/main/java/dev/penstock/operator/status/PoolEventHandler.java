package dev.penstock.operator.status;

import dev.penstock.engine.pool.PauseChange;
import dev.penstock.operator.pool.PoolListener;

/** Takes what happens in pools to the ConfigMap, to status and to Events. */
public record PoolEventHandler(
    PolicyEventSource policies, PolicyStates states, EventRecorder events) implements PoolListener {
  @Override
  public void changed(String namespace, boolean pauses) {
    states.poolsChanged(namespace, pauses);
  }

  @Override
  public void pausedOrResumed(String namespace, PauseChange change) {
    String reason = change.paused() ? "PoolPaused" : "PoolResumed";
    String pool = change.pool().limit();
    policies
        .get(namespace, change.pool().policy())
        .ifPresent(policy -> events.post(policy, pool, change.paused(), reason, change.message()));
  }
}
