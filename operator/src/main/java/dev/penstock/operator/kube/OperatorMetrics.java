package dev.penstock.operator.kube;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** The operator's metrics. Labels come from closed sets: none names a policy, a pod or a key. */
public final class OperatorMetrics {
  private static final String PREFIX = "penstock.operator.";

  public enum Write {
    CONFIGMAP,
    ROLEBINDING,
    STATUS,
    VIOLATION,
    EVENT
  }

  public enum ReportOutcome {
    ACCEPTED,
    MALFORMED,
    TOO_FREQUENT,
    TOO_EARLY
  }

  private final MeterRegistry registry;

  public OperatorMetrics(MeterRegistry registry) {
    this.registry = registry;
    // Series start at zero, so that rate() sees the first increment.
    List.of(Write.values()).forEach(kind -> count("writes", "kind", kind, 0));
    List.of(ReportOutcome.values()).forEach(outcome -> count("reports", "outcome", outcome, 0));
    registry.counter(PREFIX + "reconcile.errors").increment(0);
    registry.counter(PREFIX + "unauthenticated.calls").increment(0);
  }

  public void wrote(Write kind) {
    count("writes", "kind", kind, 1);
  }

  public void report(ReportOutcome outcome) {
    count("reports", "outcome", outcome, 1);
  }

  public void reconcileFailed() {
    registry.counter(PREFIX + "reconcile.errors").increment();
  }

  public void unauthenticatedCall() {
    registry.counter(PREFIX + "unauthenticated.calls").increment();
  }

  public void gauge(String name, Supplier<Number> value, String... labels) {
    Gauge.builder(PREFIX + name, value).tags(labels).register(registry);
  }

  private void count(String name, String label, Enum<?> value, int amount) {
    registry.counter(PREFIX + name, label, value.name().toLowerCase(Locale.ROOT)).increment(amount);
  }
}
