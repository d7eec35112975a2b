package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.util.Map;
import java.util.stream.Collectors;

/** What the operator needs to know of Pods and Services, which is all that it keeps of them. */
public final class Workloads {
  private static final PodStatus READY =
      new PodStatusBuilder().addNewCondition().withType("Ready").withStatus("True").and().build();

  private Workloads() {}

  /** Whether a Service sends it new connections: it is ready, and not on its way out. */
  public static boolean isServing(Pod pod) {
    return !pod.isMarkedForDeletion() && Readiness.isPodReady(pod);
  }

  /** Whether two trimmed versions of a pod differ in nothing that matters here. */
  public static boolean same(Pod before, Pod after) {
    return isServing(before) == isServing(after)
        && before.getMetadata().getUid().equals(after.getMetadata().getUid())
        && before.getMetadata().getLabels().equals(after.getMetadata().getLabels())
        && before.getMetadata().getAnnotations().equals(after.getMetadata().getAnnotations());
  }

  public static Pod trim(Pod pod) {
    var trimmed = new Pod();
    trimmed.setMetadata(trim(pod.getMetadata()));
    trimmed.setStatus(Readiness.isPodReady(pod) ? READY : null);
    return trimmed;
  }

  public static Service trim(Service service) {
    var trimmed = new Service();
    trimmed.setMetadata(trim(service.getMetadata()));
    trimmed.setSpec(service.getSpec());
    return trimmed;
  }

  private static ObjectMeta trim(ObjectMeta metadata) {
    var trimmed = new ObjectMeta();
    trimmed.setNamespace(metadata.getNamespace());
    trimmed.setName(metadata.getName());
    trimmed.setUid(metadata.getUid());
    trimmed.setResourceVersion(metadata.getResourceVersion());
    trimmed.setDeletionTimestamp(metadata.getDeletionTimestamp());
    trimmed.setLabels(Map.copyOf(metadata.getLabels()));
    trimmed.setAnnotations(
        metadata.getAnnotations().entrySet().stream()
            .filter(annotation -> annotation.getKey().startsWith("penstock.dev/"))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue)));
    return trimmed;
  }
}
