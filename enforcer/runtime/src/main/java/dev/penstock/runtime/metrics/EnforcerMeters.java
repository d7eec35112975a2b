package dev.penstock.runtime.metrics;

import dev.penstock.engine.Engine;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.pool.PoolMeters;
import dev.penstock.runtime.source.ActivePolicies;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * An enforcer's meters in one registry. They read the engine when they are asked, so they cost a
 * request nothing, and they go when their policy or limit goes. No label comes from a request.
 */
public final class EnforcerMeters implements Enforcer.Listener {
  private record Standing(long generation, boolean hasError) {}

  private final Enforcer enforcer;
  private final MeterRegistry registry;
  private final PoolMeters pools;
  private final Meter unknownCosts;
  private final Map<LimitId, LimitMeters> limits = new ConcurrentHashMap<>();
  private final Map<String, List<Meter>> policies = new HashMap<>();
  private volatile Map<String, Standing> standings = Map.of();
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
    changed();
  }

  @Override
  public synchronized void changed() {
    if (!removed) {
      followLimits(enforcer.engine().stats());
      followPolicies(enforcer.activePolicies());
      pools.follow();
    }
  }

  /** For a registry that outlives the enforcer: it would ignore a successor's meters. */
  public synchronized void remove() {
    removed = true;
    followLimits(List.of());
    followPolicies(ActivePolicies.NOTHING);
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

  private void followLimits(List<LimitStats> all) {
    Map<LimitId, LimitStats> current =
        all.stream().collect(Collectors.toMap(LimitStats::id, stats -> stats));
    for (LimitId id : List.copyOf(limits.keySet())) {
      LimitMeters meters = limits.get(id);
      if (meters != null && !meters.describe(current.get(id))) {
        limits.remove(id);
        meters.remove();
      }
    }
    all.forEach(
        stats -> limits.computeIfAbsent(stats.id(), id -> new LimitMeters(stats, registry)));
  }

  private void followPolicies(ActivePolicies inForce) {
    Map<String, Standing> current = new HashMap<>();
    inForce.errors().keySet().forEach(name -> current.put(name, new Standing(0, true)));
    for (Policy policy : inForce.policies()) {
      current.put(
          policy.name(), new Standing(policy.generation(), current.containsKey(policy.name())));
    }
    standings = current;
    policies.forEach(
        (name, meters) -> {
          if (!current.containsKey(name)) {
            meters.forEach(registry::remove);
          }
        });
    policies.keySet().retainAll(current.keySet());
    current.keySet().forEach(name -> policies.computeIfAbsent(name, this::metersOfPolicy));
  }

  private List<Meter> metersOfPolicy(String name) {
    return List.of(
        Gauge.builder("penstock.policy.generation", () -> standingOf(name).generation())
            .description("The generation in force; 0 if none was ever valid")
            .tag("policy", name)
            .register(registry),
        Gauge.builder("penstock.policy.error", () -> standingOf(name).hasError() ? 1 : 0)
            .description("1 while the policy's newest version cannot be applied")
            .tag("policy", name)
            .register(registry));
  }

  private Standing standingOf(String name) {
    return standings.getOrDefault(name, new Standing(0, false));
  }
}
