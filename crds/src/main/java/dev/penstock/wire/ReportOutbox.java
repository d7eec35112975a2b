package dev.penstock.wire;

import dev.penstock.policy.LimitId;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pod's half of counting each request at most once, whichever operator leads.
 *
 * <p>A report carries only what earlier ones did not, so the operator just adds it up and stores
 * nothing for each pod. Counts that were clearly not taken go with the next report, so an absent
 * operator loses nothing. A report that got no clear answer is sent again, marked as repeated: the
 * leader that knew this instance can tell by the sequence whether it has counted it, and a new
 * leader leaves its counts out.
 *
 * <p>Not thread-safe. Follow each {@link #next} with {@link #answered} or {@link #unanswered},
 * unless no connection was made.
 */
public final class ReportOutbox {
  /** Keeps a report well within {@link PodReport#MAX_BYTES}; other keys wait for the next. */
  private static final int MAX_KEYS_IN_A_REPORT = 500;

  private record Pending(
      PodReport message, Report source, Map<LimitId, DeliveredCounts> delivered) {}

  private final String instance;
  private long sequence;
  private Map<LimitId, DeliveredCounts> delivered = Map.of();
  private @Nullable Report lastDelivered;
  private @Nullable Pending pending;
  private boolean outcomeUnknown;

  public ReportOutbox(String instance) {
    this.instance = instance;
  }

  /** Whether some of this has yet to reach the operator. */
  public boolean hasUnsent(Report current) {
    return outcomeUnknown || !current.equals(lastDelivered);
  }

  /** The report to send now, given the engine's running totals. */
  public PodReport next(Report current) {
    if (outcomeUnknown && pending != null) {
      return new PodReport(instance, sequence, true, pending.message().delta());
    }
    var after = new HashMap<LimitId, DeliveredCounts>();
    var policies = new ArrayList<PolicyReport>();
    int room = MAX_KEYS_IN_A_REPORT;
    for (PolicyReport policy : current.policies()) {
      List<LimitReport> limits = new ArrayList<>();
      for (LimitReport limit : policy.limits()) {
        var id = new LimitId(policy.name(), limit.name());
        DeliveredCounts.Step step = DeliveredCounts.advance(delivered.get(id), limit, room);
        room -= step.delta().violations().size();
        limits.add(step.delta());
        after.put(id, step.after());
      }
      policies.add(
          new PolicyReport(
              policy.name(),
              policy.generation(),
              policy.error(),
              limits,
              policy.digest(),
              policy.signingKeys()));
    }
    var message = new PodReport(instance, ++sequence, false, new Report(policies));
    pending = new Pending(message, room > 0 ? current : new Report(List.of()), after);
    return message;
  }

  /** Takes the HTTP status of the answer, and says whether the report was accepted. */
  public boolean answered(int status) {
    if (status / 100 == 2 && pending != null) {
      delivered = pending.delivered();
      lastDelivered = pending.source();
      pending = null;
      outcomeUnknown = false;
      return true;
    }
    // With 4xx and 503 the operator promises that it has counted nothing.
    outcomeUnknown |= status / 100 != 4 && status != 503;
    return false;
  }

  /** The report may have left, but no answer came. */
  public void unanswered() {
    outcomeUnknown = true;
  }
}
