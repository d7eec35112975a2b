package dev.penstock.runtime.metrics;

import dev.penstock.engine.Engine;
import dev.penstock.engine.pool.PoolMetric;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.stats.Outcome;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.Sharing;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.jwt.JwtVerifier;
import dev.penstock.runtime.jwt.TokenOutcome;
import dev.penstock.runtime.source.ActivePolicies;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * An enforcer's meters in one registry. They read the engine when they are asked, so they cost a
 * request nothing, and they go when their policy or limit goes. No label comes from a request.
 */
public final class EnforcerMeters implements Enforcer.Listener {
  private static final Duration[] WAIT_BUCKETS =
      LongStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final Enforcer enforcer;
  private final MeterRegistry registry;
  private final Map<LimitId, Timer> waits = new ConcurrentHashMap<>();
  private volatile Map<String, Long> generations = Map.of();
  private boolean removed;

  /** By what they measure. A subject keeps its meters for as long as it stays equal. */
  private final Map<Object, List<Meter>> meters = new HashMap<>();

  /**
   * Registers what there is now. To stay current it must be given to the enforcer as a listener.
   */
  public EnforcerMeters(Enforcer enforcer, MeterRegistry registry) {
    this.enforcer = enforcer;
    this.registry = registry;
    changed();
  }

  @Override
  public synchronized void changed() {
    Map<Object, Supplier<List<Meter>>> wanted = removed ? Map.of() : subjects();
    for (Object subject : List.copyOf(meters.keySet())) {
      if (!wanted.containsKey(subject)) {
        Objects.requireNonNull(meters.remove(subject)).forEach(this::unregister);
      }
    }
    wanted.forEach((subject, register) -> meters.computeIfAbsent(subject, _ -> register.get()));
  }

  /** For a registry that outlives the enforcer: it would ignore a successor's meters. */
  public synchronized void remove() {
    removed = true;
    changed();
  }

  @Override
  public void waited(LimitId limit, long nanos) {
    Timer timer = waits.get(limit);
    if (timer != null) {
      timer.record(nanos, TimeUnit.NANOSECONDS);
    }
  }

  /** All that there is to measure now, each with the way to register its meters. */
  private Map<Object, Supplier<List<Meter>>> subjects() {
    Map<Object, Supplier<List<Meter>>> subjects = new HashMap<>();
    subjects.put(enforcer, this::ofEngine);

    JwtVerifier tokens = enforcer.tokens();
    if (tokens != null) {
      subjects.put(tokens, () -> ofTokens(tokens));
    }
    ActivePolicies active = enforcer.activePolicies();
    generations =
        active.policies().stream().collect(Collectors.toMap(Policy::name, Policy::generation));
    Stream.concat(generations.keySet().stream(), active.errors().keySet().stream())
        .forEach(policy -> subjects.put(policy, () -> ofPolicy(policy)));

    for (LimitStats limit : enforcer.engine().stats()) {
      subjects.put(List.of(limit, limit.sharing() != null), () -> ofLimit(limit));
    }
    // In a pod there are none: the operator measures its pools.
    for (LimitId pool : enforcer.pools().states().keySet()) {
      for (PoolMetric metric : PoolMetric.values()) {
        if (!Double.isNaN(valueOf(metric, pool))) {
          subjects.put(List.of(pool, metric), () -> ofPool(pool, metric));
        }
      }
    }
    return subjects;
  }

  private List<Meter> ofEngine() {
    return List.of(
        FunctionCounter.builder("penstock.unknown.costs", enforcer.engine(), Engine::unknownCosts)
            .description("Costs reported under a name that no budget weighs")
            .register(registry));
  }

  private List<Meter> ofTokens(JwtVerifier tokens) {
    return Stream.of(TokenOutcome.values())
        .<Meter>map(
            outcome ->
                FunctionCounter.builder("penstock.tokens", tokens, all -> all.count(outcome))
                    .description("JWTs, by whether they counted and why not")
                    .tag("outcome", outcome.name().toLowerCase(Locale.ROOT))
                    .register(registry))
        .toList();
  }

  private List<Meter> ofPolicy(String name) {
    Tags tags = Tags.of("policy", name);
    return List.of(
        gauge(
            "penstock.policy.generation",
            "The generation in force; 0 if none was ever valid",
            tags,
            () -> generations.getOrDefault(name, 0L)),
        gauge(
            "penstock.policy.error",
            "1 while the policy's newest version cannot be applied",
            tags,
            () -> enforcer.activePolicies().errors().containsKey(name) ? 1 : 0));
  }

  /** Those that mean something for the limit's kind. */
  private List<Meter> ofLimit(LimitStats limit) {
    Tags tags = tagsOf(limit.id());
    List<Meter> all = new ArrayList<>();
    for (Outcome outcome : Outcome.values()) {
      all.add(
          FunctionCounter.builder("penstock.decisions", limit, stats -> stats.count(outcome))
              .description("Requests, by what this limit made of them")
              .tags(tags.and("outcome", outcome.name().toLowerCase(Locale.ROOT)))
              .register(registry));
    }
    if (limit.limit().rule() instanceof Budget) {
      all.add(
          FunctionCounter.builder("penstock.cost", limit, LimitStats::cost)
              .description("Tokens charged to this budget")
              .tags(tags)
              .register(registry));
    }
    if (!limit.limit().key().isEmpty()) {
      all.add(gauge("penstock.keys", "Keys that this limit tracks", tags, limit::keys));
      String help = "1 while new keys have to share overflow buckets";
      all.add(gauge("penstock.keys.overflowed", help, tags, () -> limit.keysOverflowed() ? 1 : 0));
    }
    if (limit.sharing() != null) {
      String help = "1 while tokens come from the store, 0 while each pod has an even share";
      all.add(
          gauge(
              "penstock.store.in.use", help, tags, () -> limit.sharing() == Sharing.STORE ? 1 : 0));
    }
    if (limit.limit().rule() instanceof Concurrency) {
      all.addAll(ofSlots(limit, tags));
    }
    return all;
  }

  private List<Meter> ofSlots(LimitStats limit, Tags tags) {
    Timer timer =
        Timer.builder("penstock.queue.wait")
            .description("How long requests waited, of those that had to and got a slot")
            .tags(tags)
            .serviceLevelObjectives(WAIT_BUCKETS)
            .register(registry);
    waits.put(limit.id(), timer);
    return List.of(
        timer,
        gauge("penstock.in.flight", "Requests that hold a slot", tags, limit::inFlight),
        gauge("penstock.queued", "Requests that wait for a slot", tags, limit::queued),
        gauge(
            "penstock.concurrency.limit",
            "Slots; if adaptive, as found so far",
            tags,
            limit::slots));
  }

  private List<Meter> ofPool(LimitId pool, PoolMetric metric) {
    return List.of(
        gauge(metric.metricName(), metric.help(), tagsOf(pool), () -> valueOf(metric, pool)));
  }

  private double valueOf(PoolMetric metric, LimitId pool) {
    PoolState state = enforcer.pools().states().get(pool);
    return state == null ? Double.NaN : metric.of(state);
  }

  private Meter gauge(String name, String help, Tags tags, Supplier<Number> value) {
    return Gauge.builder(name, value).description(help).tags(tags).register(registry);
  }

  private void unregister(Meter meter) {
    registry.remove(meter);
    if (meter instanceof Timer timer) {
      waits.values().remove(timer);
    }
  }

  private static Tags tagsOf(LimitId id) {
    return Tags.of("policy", id.policy(), "limit", id.limit());
  }
}
