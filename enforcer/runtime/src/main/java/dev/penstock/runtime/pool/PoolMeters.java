package dev.penstock.runtime.pool;

import dev.penstock.engine.pool.PoolMetric;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.policy.LimitId;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The gauges of a standalone enforcer's pools. In a pod there are none: the operator has them. */
public final class PoolMeters {
  private final Pools pools;
  private final Map<PoolMetric, MultiGauge> gauges = new EnumMap<>(PoolMetric.class);

  public PoolMeters(Pools pools, MeterRegistry registry) {
    this.pools = pools;
    for (PoolMetric metric : PoolMetric.values()) {
      gauges.put(
          metric,
          MultiGauge.builder(metric.metricName()).description(metric.help()).register(registry));
    }
  }

  /** Adds and removes gauges to match the pools now in force. */
  public void update() {
    gauges.forEach(
        (metric, gauge) ->
            gauge.register(
                pools.states().keySet().stream()
                    .filter(pool -> !Double.isNaN(valueOf(metric, pool)))
                    .<MultiGauge.Row<?>>map(
                        pool ->
                            MultiGauge.Row.of(
                                Tags.of("policy", pool.policy(), "limit", pool.limit()),
                                () -> valueOf(metric, pool)))
                    .toList()));
  }

  public void remove() {
    gauges.values().forEach(gauge -> gauge.register(List.of()));
  }

  private double valueOf(PoolMetric metric, LimitId pool) {
    PoolState state = pools.states().get(pool);
    return state == null ? Double.NaN : metric.of(state);
  }
}
