package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PoolMetric;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.policy.LimitId;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;

/** One namespace's pools as gauges, which come and go with the pools. One caller at a time. */
final class PoolGauges {
  private record Series(LimitId pool, PoolMetric metric) {}

  private final MeterRegistry registry;
  private final String namespace;
  private final Map<Series, Gauge> gauges = new HashMap<>();
  private volatile Map<LimitId, PoolState> states = Map.of();

  PoolGauges(MeterRegistry registry, String namespace) {
    this.registry = registry;
    this.namespace = namespace;
  }

  void show(Map<LimitId, PoolState> latest) {
    states = latest;
    for (var entries = gauges.entrySet().iterator(); entries.hasNext(); ) {
      Map.Entry<Series, Gauge> entry = entries.next();
      if (Double.isNaN(valueOf(entry.getKey()))) {
        registry.remove(entry.getValue());
        entries.remove();
      }
    }
    for (LimitId pool : latest.keySet()) {
      for (PoolMetric metric : PoolMetric.values()) {
        var series = new Series(pool, metric);
        if (!Double.isNaN(valueOf(series))) {
          gauges.computeIfAbsent(series, this::register);
        }
      }
    }
  }

  private Gauge register(Series series) {
    return Gauge.builder(series.metric().metricName(), () -> valueOf(series))
        .description(series.metric().help())
        .tag("namespace", namespace)
        .tag("policy", series.pool().policy())
        .tag("limit", series.pool().limit())
        .register(registry);
  }

  private double valueOf(Series series) {
    PoolState state = states.get(series.pool());
    return state == null ? Double.NaN : series.metric().of(state);
  }
}
