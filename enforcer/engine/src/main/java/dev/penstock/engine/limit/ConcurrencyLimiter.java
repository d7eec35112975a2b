package dev.penstock.engine.limit;

import dev.penstock.engine.queue.FairQueue;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import java.util.function.LongConsumer;

/** The state of a concurrency limit. */
final class ConcurrencyLimiter extends Limiter {
  final FairQueue queue;

  ConcurrencyLimiter(EngineContext context, LimitId id, Limit limit) {
    super(context, id, limit);
    this.queue = new FairQueue(settingsOf(limit));
  }

  private static FairQueue.Settings settingsOf(Limit limit) {
    return new FairQueue.Settings((Concurrency) limit.rule(), !limit.key().isEmpty());
  }

  @Override
  LongConsumer prepareRule(Limit next) {
    FairQueue.Settings settings = settingsOf(next);
    return now -> queue.change(settings);
  }

  @Override
  void changeMode(long now) {
    queue.setMode(mode(), now);
  }

  @Override
  public void retire() {
    super.retire();
    queue.open();
  }

  @Override
  public int inFlight() {
    return queue.inFlight();
  }

  @Override
  public int queued() {
    return queue.queued();
  }

  @Override
  public int slots() {
    return queue.limit();
  }
}
