package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Mode;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Posts Events on policies through the {@link WriteScheduler}. Nothing waits for one. */
public record EventRecorder(
    KubernetesClient client,
    Clock clock,
    WriteScheduler scheduler,
    ApiWriter writer,
    NamespaceBudget budget) {
  private static final int BYTES_PER_EVENT = 2000;

  void postRefusalStart(ThrottlePolicy policy, PolicyTotals.RefusalStart start) {
    boolean dryRun = start.mode() == Mode.DRY_RUN;
    String message =
        "Limit %s %s requests%s"
            .formatted(
                start.limit(),
                dryRun ? "would refuse" : "is refusing",
                start.worstKey() == null ? "" : "; worst key: " + start.worstKey());
    post(policy, start.limit(), !dryRun, dryRun ? "WouldRefuse" : "Refusing", message);
  }

  /** Of Events that wait with the same policy, limit and reason, only the newest is posted. */
  void post(ThrottlePolicy policy, String limit, boolean warning, String reason, String message) {
    String now = clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    String namespace = policy.getMetadata().getNamespace();
    if (!budget.isServed(namespace)) {
      return;
    }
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
    budget.charge(namespace, key, BYTES_PER_EVENT + HeapEstimate.ofText(message));
    scheduler.queue(
        namespace,
        key,
        () -> {
          budget.charge(namespace, key, 0);
          writer.write(OperatorMetrics.Write.EVENT, namespace, client.resource(event)::create);
        });
  }
}
