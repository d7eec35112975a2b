package dev.penstock.operator.reports;

import dev.penstock.operator.http.Answer;
import dev.penstock.operator.kube.Meters;
import dev.penstock.operator.kube.Meters.ReportOutcome;
import dev.penstock.operator.reports.Reporter.Arrival;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** Takes pods' reports. Every answer but 204 means that nothing of the report was counted. */
public final class ReportIntake {
  /** Larger reports are parsed one at a time, which bounds the memory that parsing takes. */
  private static final int USUAL_BYTES = 64 << 10;

  /** The policies that reports are about. */
  public interface Book {
    /** False until this leader has read the namespace's policies and their earlier counts. */
    boolean isOpen(String namespace);

    @Nullable Policy inForce(String namespace, String policy);

    void add(String namespace, PolicyReport news);

    void appliedChanged(String namespace, String policy);

    void firstHeard(Pod pod);
  }

  private final Roster roster;
  private final Book book;
  private final InstantSource steadyTime;
  private final Meters meters;
  private final Object largeReports = new Object();
  private final ReadWriteLock gate = new ReentrantReadWriteLock();
  private boolean closed;

  public ReportIntake(Roster roster, Book book, InstantSource steadyTime, Meters meters) {
    this.roster = roster;
    this.book = book;
    this.steadyTime = steadyTime;
    this.meters = meters;
  }

  public Answer take(Pod pod, byte[] body) {
    Reporter reporter = roster.reporterOf(pod);
    if (reporter == null) {
      return Answer.problem(503, "This token's pod is gone.");
    }
    if (!reporter.mayReport(body.length, steadyTime.instant())) {
      return refuse(ReportOutcome.TOO_FREQUENT, 429, "This pod reports too much.");
    }
    PodReport report;
    try {
      report = decode(body);
    } catch (IllegalArgumentException e) {
      return refuse(ReportOutcome.MALFORMED, 400, "This is no report: " + e.getMessage());
    }
    gate.readLock().lock();
    try {
      if (closed || !book.isOpen(pod.getMetadata().getNamespace())) {
        return refuse(ReportOutcome.TOO_EARLY, 503, "The operator is starting or stopping.");
      }
      synchronized (reporter) {
        record(pod, reporter, report);
      }
    } finally {
      gate.readLock().unlock();
    }
    meters.report(ReportOutcome.ACCEPTED);
    return Answer.NO_CONTENT;
  }

  /** Once this returns the totals stand still, and pods keep their news for the next leader. */
  public void close() {
    gate.writeLock().lock();
    try {
      closed = true;
    } finally {
      gate.writeLock().unlock();
    }
  }

  private PodReport decode(byte[] body) {
    if (body.length <= USUAL_BYTES) {
      return PodReport.decode(body);
    }
    synchronized (largeReports) {
      return PodReport.decode(body);
    }
  }

  private void record(Pod pod, Reporter reporter, PodReport report) {
    Arrival arrival = reporter.arrivalOf(report);
    if (arrival == Arrival.OLD) {
      return;
    }
    String namespace = pod.getMetadata().getNamespace();
    var applied = new HashMap<String, Applied>();
    for (PolicyReport news : report.news().policies()) {
      Policy policy = book.inForce(namespace, news.name());
      if (policy != null
          && policy.selector().selects(pod.getMetadata().getLabels())
          && !applied.containsKey(policy.name())) {
        applied.put(policy.name(), Applied.of(news, policy));
        if (arrival == Arrival.NEW) {
          book.add(namespace, news);
        }
      }
    }
    boolean first = !reporter.isHeard();
    Map<String, Applied> before = reporter.applied();
    reporter.note(report, applied, roster.usesLibrary(pod), steadyTime.instant());
    Map<String, Applied> after = reporter.applied();
    if (first) {
      book.firstHeard(pod);
    }
    var names = new HashSet<>(before.keySet());
    names.addAll(after.keySet());
    for (String name : names) {
      if (!Objects.equals(before.get(name), after.get(name))) {
        book.appliedChanged(namespace, name);
      }
    }
  }

  private Answer refuse(ReportOutcome outcome, int status, String detail) {
    meters.report(outcome);
    return Answer.problem(status, detail);
  }
}
