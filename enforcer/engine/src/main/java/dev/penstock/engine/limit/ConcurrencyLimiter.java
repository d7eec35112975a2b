package dev.penstock.engine.limit;

import dev.penstock.engine.queue.FairQueue;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import java.util.function.LongConsumer;

/** The state of a concurrency limit. */
final class ConcurrencyLimiter extends Limiter {
  final FairQueue gate;

  ConcurrencyLimiter(EngineContext services, LimitId id, Limit limit) {
    super(services, id, limit);
    this.gate = new FairQueue(settingsOf(limit));
  }

  private static FairQueue.Settings settingsOf(Limit limit) {
    return new FairQueue.Settings((Concurrency) limit.rule(), !limit.key().isEmpty());
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    FairQueue.Settings settings = settingsOf(next);
    return now -> gate.change(settings);
  }

  @Override
  void changeMode(long now) {
    gate.setMode(mode(), now);
  }

  @Override
  public void retire() {
    super.retire();
    gate.open();
  }

  @Override
  public int inFlight() {
    return gate.inFlight();
  }

  @Override
  public int queued() {
    return gate.queued();
  }

  @Override
  public int slots() {
    return gate.limit();
  }
}
