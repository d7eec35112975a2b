package dev.penstock.operator.reports;

import dev.penstock.operator.admission.PodInjector;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.OperatorMetrics.ReportOutcome;
import dev.penstock.operator.reports.PodReportState.Arrival;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes pods' reports. Every answer but 204 means that nothing of the report was counted. */
public final class ReportReceiver {

  /** The policies that reports are about. */
  public interface Listener {
    /** False until this leader has read the namespace's policies and their earlier counts. */
    boolean isOpen(String namespace);

    @Nullable Policy inForce(String namespace, String policy);

    void add(String namespace, PolicyReport policyReport);

    void appliedChanged(String namespace, String policy);

    void reconcileSelecting(Pod pod);
  }

  private final PodRegistry podRegistry;
  private final Listener listener;
  private final InstantSource monotonicTime;
  private final OperatorMetrics metrics;

  private boolean closed;

  public ReportReceiver(
      PodRegistry podRegistry,
      Listener listener,
      InstantSource monotonicTime,
      OperatorMetrics metrics) {
    this.podRegistry = podRegistry;
    this.listener = listener;
    this.monotonicTime = monotonicTime;
    this.metrics = metrics;
  }

  public HttpReply receive(Pod pod, byte[] body) {
    PodReportState reportState = podRegistry.reportStateOf(pod);
    if (reportState == null) {
      return HttpReply.problem(503, "This token's pod is gone.");
    }
    if (!reportState.mayReport(body.length, monotonicTime.instant())) {
      return refuse(ReportOutcome.TOO_FREQUENT, 429, "This pod reports too much.");
    }
    PodReport report;
    try {
      report = PodReport.decode(body);
    } catch (IllegalArgumentException e) {
      return refuse(ReportOutcome.MALFORMED, 400, "This is no report: " + e.getMessage());
    }
    synchronized (this) {
      if (closed || !listener.isOpen(pod.getMetadata().getNamespace())) {
        return refuse(ReportOutcome.TOO_EARLY, 503, "The operator is starting or stopping.");
      }
      record(pod, reportState, report);
    }
    metrics.report(ReportOutcome.ACCEPTED);
    return HttpReply.NO_CONTENT;
  }

  /** Once this returns the totals stand still, and pods keep their counts for the next leader. */
  public synchronized void close() {
    closed = true;
  }

  private void record(Pod pod, PodReportState reportState, PodReport report) {
    Arrival arrival = reportState.arrivalOf(report);
    if (arrival == Arrival.OLD) {
      return;
    }
    String namespace = pod.getMetadata().getNamespace();
    var applied = new HashMap<String, AppliedPolicy>();
    for (PolicyReport policyReport : report.delta().policies()) {
      Policy policy = listener.inForce(namespace, policyReport.name());
      if (policy != null
          && policy.selector().selects(pod.getMetadata().getLabels())
          && !applied.containsKey(policy.name())) {
        applied.put(policy.name(), AppliedPolicy.of(policyReport, policy));
        if (arrival == Arrival.NEW) {
          listener.add(namespace, policyReport);
        }
      }
    }
    boolean first = !reportState.hasReported();
    Map<String, AppliedPolicy> before = reportState.applied();
    reportState.record(report, applied, PodInjector.usesLibrary(pod), monotonicTime.instant());
    podRegistry.charge(pod, reportState);
    Map<String, AppliedPolicy> after = reportState.applied();
    if (first) {
      listener.reconcileSelecting(pod);
    }
    var names = new HashSet<>(before.keySet());
    names.addAll(after.keySet());
    for (String name : names) {
      if (!Objects.equals(before.get(name), after.get(name))) {
        listener.appliedChanged(namespace, name);
      }
    }
  }

  private HttpReply refuse(ReportOutcome outcome, int status, String detail) {
    metrics.report(outcome);
    return HttpReply.problem(status, detail);
  }
}
