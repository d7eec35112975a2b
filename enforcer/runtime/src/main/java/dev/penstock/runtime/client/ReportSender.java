package dev.penstock.runtime.client;

import dev.penstock.report.Report;
import dev.penstock.runtime.client.OperatorClient.Answer;
import dev.penstock.runtime.client.OperatorClient.NotSentException;
import dev.penstock.runtime.concurrent.Backoff;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.wire.PodReport;
import dev.penstock.wire.ReportOutbox;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends the operator this pod's reports, one at a time: at once after a change, every few seconds
 * while counts change, and otherwise as a heartbeat. Confined to the control thread, but for {@link
 * #finish}.
 */
public final class ReportSender {
  private static final System.Logger LOG = System.getLogger(ReportSender.class.getName());

  private static final Duration CHECK = Duration.ofSeconds(2);
  private static final Duration HEARTBEAT = Duration.ofSeconds(30);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration LAST_REPORT_TIMEOUT = Duration.ofSeconds(3);

  /** A new pod's first reports, and those during a change of leader, fail as a matter of course. */
  private static final int FAILURES_BEFORE_A_WARNING = 5;

  private final OperatorClient operator;
  private final SerialExecutor controlThread;
  private final Supplier<Report> current;
  private final ReportOutbox outbox = new ReportOutbox(newInstanceId());
  private final Backoff backoff = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(5));
  private final CompletableFuture<Void> finished = new CompletableFuture<>();

  private boolean started;
  private boolean finishing;
  private boolean inFlight;
  // A report is due even if no count has moved. Cleared when one is sent, set again if it fails.
  private boolean due = true;
  private int failures;
  private long acceptedAtNanos;
  private @Nullable Future<?> nextCheck;

  public ReportSender(
      OperatorClient operator, SerialExecutor controlThread, Supplier<Report> current) {
    this.operator = operator;
    this.controlThread = controlThread;
    this.current = current;
  }

  public void start() {
    started = true;
    // There may be a new leader, which knows nothing of this pod. The next check tells it.
    operator.onDisconnect(() -> controlThread.execute(() -> due = true));
    check();
  }

  public void sendNow() {
    due = true;
    check();
  }

  /** Completes when the operator has accepted every count, or after a timeout. */
  public CompletableFuture<Void> finish() {
    controlThread.execute(
        () -> {
          finishing = true;
          check();
        });
    return finished.completeOnTimeout(null, LAST_REPORT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void check() {
    if (inFlight || finished.isDone()) {
      return;
    }
    if (started && operator.knowsOperator()) {
      Report report = current.get();
      boolean quietForLong = System.nanoTime() - acceptedAtNanos >= HEARTBEAT.toNanos();
      if (outbox.hasUnsent(report) || (!finishing && (due || quietForLong))) {
        send(outbox.next(report));
        return;
      }
    }
    if (finishing) {
      finished.complete(null);
    } else {
      checkAfter(CHECK);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void send(PodReport report) {
    byte[] json = report.encode();
    inFlight = true;
    // A repeat carries old counts, so the present state is still to be told.
    due = report.repeated();
    operator
        .post(PodReport.PATH, json, TIMEOUT)
        .whenComplete((answer, failure) -> controlThread.execute(() -> onAnswer(answer, failure)));
  }

  private void onAnswer(Answer answer, @Nullable Throwable failure) {
    inFlight = false;
    if (failure != null) {
      if (!(failure instanceof NotSentException)) {
        outbox.unanswered();
      }
      retry(ClusterHttps.why(failure));
    } else if (!outbox.answered(answer.status())) {
      retry("it answered " + answer.status());
    } else {
      accepted();
    }
  }

  private void accepted() {
    if (failures >= FAILURES_BEFORE_A_WARNING) {
      LOG.log(Level.INFO, "The operator takes reports again");
    }
    failures = 0;
    backoff.reset();
    acceptedAtNanos = System.nanoTime();
    checkAfter(due || finishing ? Duration.ZERO : CHECK);
  }

  private void retry(String why) {
    due = true;
    if (++failures == FAILURES_BEFORE_A_WARNING) {
      LOG.log(Level.WARNING, "Cannot report to the operator, and will keep trying: " + why);
    }
    checkAfter(backoff.next());
  }

  private void checkAfter(Duration pause) {
    if (nextCheck != null) {
      nextCheck.cancel(false);
    }
    nextCheck = controlThread.after(pause, this::check);
  }

  /** It has only to differ from this pod's earlier ones; the token says who speaks. */
  private static String newInstanceId() {
    return Long.toHexString(System.currentTimeMillis())
        + "-"
        + Long.toHexString(ThreadLocalRandom.current().nextLong());
  }
}
