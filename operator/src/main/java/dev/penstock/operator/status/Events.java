package dev.penstock.operator.status;

import dev.penstock.operator.kube.Failures;
import dev.penstock.operator.kube.Meters;
import dev.penstock.operator.kube.SteadyTime;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts Events on policies. Like all Events they are best effort, and nothing waits for one. */
public final class Events implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Events.class);
  private static final int MAX_WAITING = 1000;

  private final KubernetesClient client;
  private final Clock clock;
  private final WriteBudget budget;
  private final Meters meters;
  private final ExecutorService poster =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING),
          new ThreadPoolExecutor.DiscardPolicy());

  public Events(KubernetesClient client, Clock clock, WriteBudget budget, Meters meters) {
    this.client = client;
    this.clock = clock;
    this.budget = budget;
    this.meters = meters;
  }

  /** For what pods can cause at will: dropped while the namespace is over its write budget. */
  public void postIfAffordable(
      ThrottlePolicy policy, boolean warning, String reason, String message) {
    if (budget.take(policy.getMetadata().getNamespace(), SteadyTime.now())) {
      post(policy, warning, reason, message);
    }
  }

  void post(ThrottlePolicy policy, boolean warning, String reason, String message) {
    String now = clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    String namespace = policy.getMetadata().getNamespace();
    Event event =
        new EventBuilder()
            .withNewMetadata()
            .withNamespace(namespace)
            .withGenerateName("penstock-")
            .endMetadata()
            .withNewInvolvedObject()
            .withApiVersion(policy.getApiVersion())
            .withKind(policy.getKind())
            .withNamespace(namespace)
            .withName(policy.getMetadata().getName())
            .withUid(policy.getMetadata().getUid())
            .endInvolvedObject()
            .withType(warning ? "Warning" : "Normal")
            .withReason(reason)
            .withMessage(message)
            .withNewSource("penstock", null)
            .withCount(1)
            .withFirstTimestamp(now)
            .withLastTimestamp(now)
            .build();
    poster.execute(
        () -> {
          try {
            client.resource(event).create();
            meters.wrote(Meters.Write.EVENT);
          } catch (RuntimeException e) {
            LOG.warn("Cannot post an Event in {}: {}", namespace, Failures.describe(e));
          }
        });
  }

  @Override
  public void close() {
    poster.shutdown();
  }
}
