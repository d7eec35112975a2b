package dev.penstock.operator.reports;

import dev.penstock.wire.PodReport;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this leader knows from one pod's reports. */
final class PodReportState {
  enum Arrival {
    /** Nobody has counted it. */
    NEW,
    /** An earlier leader may have counted it; what it says of policies is still true. */
    PERHAPS_COUNTED,
    /** This leader has taken it, or a later one. */
    OLD
  }

  /** One run of an enforcer. {@code applied} is null once it is taken to have ended. */
  private record Instance(
      long sequence, Instant reportedAt, @Nullable Map<String, AppliedPolicy> applied) {}

  private static final int MAX_INSTANCES = 8;
  private static final int BYTES_PER_INSTANCE = 300;
  private static final Duration COST_OF_A_REPORT = Duration.ofMillis(100);
  private static final int BYTES_PER_COST = 64 << 10;
  private static final Duration CREDIT = Duration.ofSeconds(5);

  private Instant paidUntil = Instant.MIN;

  /** The one that reported longest ago is first. */
  private final Map<String, Instance> instances = new LinkedHashMap<>();

  private volatile Map<String, AppliedPolicy> applied = Map.of();

  /** Allows 10 reports or 640 KiB a second, after a burst of 50. */
  synchronized boolean mayReport(int bytes, Instant now) {
    if (paidUntil.isAfter(now.plus(CREDIT))) {
      return false;
    }
    Duration cost = COST_OF_A_REPORT.multipliedBy(1L + bytes / BYTES_PER_COST);
    paidUntil = (paidUntil.isAfter(now) ? paidUntil : now).plus(cost);
    return true;
  }

  /**
   * The operator's half of {@link dev.penstock.wire.ReportOutbox}. A process leads only once, so if
   * it took an instance's earlier report, no other can have taken a later one.
   */
  synchronized Arrival arrivalOf(PodReport report) {
    Instance known = instances.get(report.instance());
    if (known != null && report.sequence() <= known.sequence()) {
      return Arrival.OLD;
    }
    return known != null || !report.repeated() ? Arrival.NEW : Arrival.PERHAPS_COUNTED;
  }

  /**
   * Records a report that is not old, and what it says of each policy.
   *
   * @param hasSiblings whether other enforcers may run in the pod. Nothing but silence then tells
   *     one that has ended from one that lags.
   */
  synchronized void record(
      PodReport report, Map<String, AppliedPolicy> byPolicy, boolean hasSiblings, Instant now) {
    Instant oldest = now.minus(PodRegistry.TIME_TO_REPORT);
    instances.remove(report.instance());
    instances.replaceAll(
        (id, other) ->
            hasSiblings && !other.reportedAt().isBefore(oldest)
                ? other
                : new Instance(other.sequence(), other.reportedAt(), null));
    instances.put(report.instance(), new Instance(report.sequence(), now, Map.copyOf(byPolicy)));
    if (instances.size() > MAX_INSTANCES) {
      instances.remove(instances.keySet().iterator().next());
    }
    applied =
        instances.values().stream()
            .map(Instance::applied)
            .filter(Objects::nonNull)
            .reduce(AppliedPolicy::merge)
            .orElseThrow();
  }

  Map<String, AppliedPolicy> applied() {
    return applied;
  }

  /** About the memory that it takes. With one instance, {@code applied} is that one's own map. */
  synchronized long bytes() {
    Stream<Map<String, AppliedPolicy>> ofInstances =
        instances.values().stream().map(Instance::applied).filter(Objects::nonNull);
    long policies =
        Stream.concat(ofInstances, instances.size() > 1 ? Stream.of(applied) : Stream.empty())
            .flatMap(byPolicy -> byPolicy.values().stream())
            .mapToLong(AppliedPolicy::bytes)
            .sum();
    return BYTES_PER_INSTANCE * (1L + instances.size()) + policies;
  }

  synchronized boolean hasReported() {
    return !instances.isEmpty();
  }
}
