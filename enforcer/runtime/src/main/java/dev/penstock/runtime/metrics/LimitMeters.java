package dev.penstock.runtime.metrics;

import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.report.Report.Sharing;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The meters of one limit: those that mean something for its kind. */
final class LimitMeters {
  private static final Duration[] WAIT_BUCKETS =
      LongStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final LimitStats stats;
  private final MeterRegistry registry;
  private final Tags tags;
  private final boolean shared;
  private final List<Meter> meters = new ArrayList<>();
  private final @Nullable Timer waits;

  LimitMeters(LimitStats stats, MeterRegistry registry) {
    this.stats = stats;
    this.registry = registry;
    tags = Tags.of("policy", stats.id().policy(), "limit", stats.id().limit());
    shared = stats.sharing() != null;
    for (Outcome outcome : Outcome.values()) {
      counter(
          "penstock.decisions",
          "Requests, by what this limit made of them",
          tags.and("outcome", outcome.name().toLowerCase(Locale.ROOT)),
          limit -> limit.count(outcome));
    }
    if (stats.limit().rule() instanceof Budget) {
      counter("penstock.cost", "Tokens charged to this budget", tags, LimitStats::cost);
    }
    if (!stats.limit().key().isEmpty()) {
      gauge("penstock.keys", "Keys that this limit tracks", LimitStats::keys);
      gauge(
          "penstock.keys.overflowed",
          "1 while new keys have to share overflow buckets",
          limit -> limit.keysOverflowed() ? 1 : 0);
    }
    if (shared) {
      gauge(
          "penstock.store.in.use",
          "1 while tokens come from the store, 0 while each pod has an even share",
          limit -> limit.sharing() == Sharing.STORE ? 1 : 0);
    }
    waits = stats.limit().rule() instanceof Concurrency ? addConcurrency() : null;
  }

  /** Whether these are still the right meters for a limit as it is now. */
  @SuppressWarnings("ReferenceEquality")
  boolean isCurrentFor(@Nullable LimitStats now) {
    return now == stats && shared == (stats.sharing() != null);
  }

  void waited(long nanos) {
    if (waits != null) {
      waits.record(nanos, TimeUnit.NANOSECONDS);
    }
  }

  void remove() {
    meters.forEach(registry::remove);
  }

  private Timer addConcurrency() {
    gauge("penstock.in.flight", "Requests that hold a slot", LimitStats::inFlight);
    gauge("penstock.queued", "Requests that wait for a slot", LimitStats::queued);
    gauge("penstock.concurrency.limit", "Slots; if adaptive, as found so far", LimitStats::slots);
    Timer timer =
        Timer.builder("penstock.queue.wait")
            .description("How long requests waited, of those that had to and got a slot")
            .tags(tags)
            .serviceLevelObjectives(WAIT_BUCKETS)
            .register(registry);
    meters.add(timer);
    return timer;
  }

  private void counter(String name, String help, Tags all, ToDoubleFunction<LimitStats> value) {
    meters.add(
        FunctionCounter.builder(name, stats, value).description(help).tags(all).register(registry));
  }

  private void gauge(String name, String help, ToDoubleFunction<LimitStats> value) {
    meters.add(Gauge.builder(name, stats, value).description(help).tags(tags).register(registry));
  }
}
