package dev.penstock.engine.pool;

import dev.penstock.policy.PoolSpec;
import java.util.Locale;

/** The gauges of a pool, the same from the operator and from a lone enforcer. */
public enum PoolMetric {
  ITEMS("Holds in the pool and in the pools within it."),
  SIZE("The sum of the sizes of the holds in the pool and in the pools within it."),
  MAX_ITEMS("The pool's maxItems, if it has one."),
  MAX_SIZE("The pool's maxSize, if it has one."),
  PAUSED("1 while the pool is paused, itself or from above.");

  private final String help;

  PoolMetric(String help) {
    this.help = help;
  }

  public String metricName() {
    return "penstock_pool_" + name().toLowerCase(Locale.ROOT);
  }

  public String help() {
    return help;
  }

  /** NaN for a maximum that the pool does not have. */
  public double of(PoolState state) {
    long value =
        switch (this) {
          case ITEMS -> state.items();
          case SIZE -> state.size();
          case MAX_ITEMS -> state.rule().maxItems();
          case MAX_SIZE -> state.rule().maxSize();
          case PAUSED -> state.paused() ? 1 : 0;
        };
    return value == PoolSpec.UNLIMITED ? Double.NaN : (double) value;
  }
}
