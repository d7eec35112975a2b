package dev.penstock.runtime.metrics;

import dev.penstock.engine.Engine;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.policy.LimitId;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.pool.PoolMeters;
import dev.penstock.runtime.source.ActivePolicies;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * An enforcer's meters in one registry. They read the engine when they are asked, so they cost a
 * request nothing, and they go when their policy or limit goes. No label comes from a request.
 */
public final class EnforcerMeters implements Enforcer.Listener {

  private final Enforcer enforcer;
  private final MeterRegistry registry;
  private final PoolMeters pools;
  private final Meter unknownCosts;
  private final Map<LimitId, LimitMeters> limits = new ConcurrentHashMap<>();
  private final MultiGauge generations;
  private final MultiGauge errors;
  private volatile Map<String, Long> generationByPolicy = Map.of();
  private boolean removed;

  /**
   * Registers what there is now. To stay current it must be given to the enforcer as a listener.
   */
  public EnforcerMeters(Enforcer enforcer, MeterRegistry registry) {
    this.enforcer = enforcer;
    this.registry = registry;
    pools = new PoolMeters(enforcer.pools(), registry);
    unknownCosts =
        FunctionCounter.builder("penstock.unknown.costs", enforcer.engine(), Engine::unknownCosts)
            .description("Costs reported under a name that no budget weighs")
            .register(registry);
    generations =
        MultiGauge.builder("penstock.policy.generation")
            .description("The generation in force; 0 if none was ever valid")
            .register(registry);
    errors =
        MultiGauge.builder("penstock.policy.error")
            .description("1 while the policy's newest version cannot be applied")
            .register(registry);
    changed();
  }

  @Override
  public synchronized void changed() {
    if (!removed) {
      updateLimitMeters(enforcer.engine().stats());
      updatePolicyMeters(enforcer.activePolicies());
      pools.update();
    }
  }

  /** For a registry that outlives the enforcer: it would ignore a successor's meters. */
  public synchronized void remove() {
    removed = true;
    updateLimitMeters(List.of());
    updatePolicyMeters(ActivePolicies.NOTHING);
    pools.remove();
    registry.remove(unknownCosts);
  }

  @Override
  public void waited(LimitId limit, long nanos) {
    LimitMeters meters = limits.get(limit);
    if (meters != null) {
      meters.waited(nanos);
    }
  }

  private void updateLimitMeters(List<LimitStats> all) {
    Map<LimitId, LimitStats> current =
        all.stream().collect(Collectors.toMap(LimitStats::id, stats -> stats));
    for (LimitId id : List.copyOf(limits.keySet())) {
      LimitMeters meters = limits.get(id);
      if (meters != null && !meters.isCurrentFor(current.get(id))) {
        limits.remove(id);
        meters.remove();
      }
    }
    all.forEach(
        stats -> limits.computeIfAbsent(stats.id(), id -> new LimitMeters(stats, registry)));
  }

  private void updatePolicyMeters(ActivePolicies active) {
    Map<String, Long> current = new HashMap<>();
    active.errors().keySet().forEach(name -> current.put(name, 0L));
    active.policies().forEach(policy -> current.put(policy.name(), policy.generation()));
    generationByPolicy = current;
    generations.register(rows(name -> generationByPolicy.getOrDefault(name, 0L)));
    errors.register(rows(name -> enforcer.activePolicies().errors().containsKey(name) ? 1 : 0));
  }

  private List<MultiGauge.Row<?>> rows(Function<String, Number> valueOfPolicy) {
    return generationByPolicy.keySet().stream()
        .<MultiGauge.Row<?>>map(
            name -> MultiGauge.Row.of(Tags.of("policy", name), () -> valueOfPolicy.apply(name)))
        .toList();
  }
}
