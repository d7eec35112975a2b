package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts Events on policies, within the write budget. Nothing waits for one. */
public record EventRecorder(
    KubernetesClient client, Clock clock, WriteScheduler budget, OperatorMetrics meters) {
  private static final Logger LOG = LoggerFactory.getLogger(EventRecorder.class);

  /** Of Events that wait with the same policy, limit and reason, only the newest is posted. */
  void post(ThrottlePolicy policy, String limit, boolean warning, String reason, String message) {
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
    var key = List.of(policy.getMetadata().getName(), limit, reason);
    budget.queue(namespace, key, () -> create(event));
  }

  private int create(Event event) {
    try {
      client.resource(event).create();
      meters.wrote(OperatorMetrics.Write.EVENT);
    } catch (RuntimeException e) {
      LOG.warn(
          "Cannot post an Event in {}: {}",
          event.getMetadata().getNamespace(),
          ApiErrors.describe(e));
    }
    return 1;
  }
}
