package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PoolMetric;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.policy.LimitId;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Map;

/** One namespace's pools as gauges, which come and go with the pools. One caller at a time. */
final class PoolGauges {
  private final Map<PoolMetric, MultiGauge> gauges = new EnumMap<>(PoolMetric.class);
  private volatile Map<LimitId, PoolState> states = Map.of();

  PoolGauges(MeterRegistry registry, String namespace) {
    for (PoolMetric metric : PoolMetric.values()) {
      var gauge = MultiGauge.builder(metric.metricName()).description(metric.help());
      gauges.put(metric, gauge.tag("namespace", namespace).register(registry));
    }
  }

  void show(Map<LimitId, PoolState> latest) {
    states = latest;
    gauges.forEach(
        (metric, gauge) ->
            gauge.register(
                latest.keySet().stream()
                    .filter(pool -> !Double.isNaN(valueOf(metric, pool)))
                    .map(
                        pool ->
                            MultiGauge.Row.of(
                                Tags.of("policy", pool.policy(), "limit", pool.limit()),
                                () -> valueOf(metric, pool)))
                    .toList()));
  }

  private double valueOf(PoolMetric metric, LimitId pool) {
    PoolState state = states.get(pool);
    return state == null ? Double.NaN : metric.of(state);
  }
}
