package dev.penstock.operator.pool;

import dev.penstock.operator.kube.PagedList;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@link HoldApi} through Fabric8. */
final class KubernetesHoldApi implements HoldApi {
  private static final int TIMEOUT_MILLIS = 5_000;

  private final NonNamespaceOperation<ConfigMap, ?, Resource<ConfigMap>> configMaps;
  private final NonNamespaceOperation<
          ThrottleHold, KubernetesResourceList<ThrottleHold>, Resource<ThrottleHold>>
      holds;

  KubernetesHoldApi(KubernetesClient shared, String namespace) {
    // If a retry succeeded and was confirmed, the first attempt could still land afterwards, with
    // a confirmed number, and bring a deleted hold back.
    var noRetries =
        new RequestConfigBuilder(shared.getConfiguration().getRequestConfig())
            .withRequestRetryBackoffLimit(0)
            .withRequestTimeout(TIMEOUT_MILLIS)
            .build();
    var client = shared.newClient(noRetries).adapt(KubernetesClient.class);
    configMaps = client.configMaps().inNamespace(namespace);
    holds = client.resources(ThrottleHold.class).inNamespace(namespace);
  }

  @Override
  public @Nullable ConfigMap readCommitRecord() {
    return configMaps.withName(CommitRecord.CONFIG_MAP).get();
  }

  @Override
  public ConfigMap writeCommitRecord(ConfigMap commits) {
    return createOrUpdate(configMaps.resource(commits), commits);
  }

  @Override
  public Listing list(Map<String, ThrottleHold> known) {
    List<ThrottleHold> all = new ArrayList<>();
    String version =
        PagedList.read(
            holds,
            found -> {
              ThrottleHold same = known.getOrDefault(found.name(), found);
              all.add(same.version().equals(found.version()) ? same : found);
            });
    return new Listing(all, version);
  }

  @Override
  public @Nullable ThrottleHold read(String name) {
    return holds.withName(name).get();
  }

  @Override
  public ThrottleHold write(ThrottleHold hold) {
    return createOrUpdate(holds.resource(hold), hold);
  }

  @Override
  public void delete(ThrottleHold hold) {
    holds.withName(hold.name()).lockResourceVersion(hold.version()).delete();
  }

  @Override
  public Watch watch(String fromVersion, Watcher<ThrottleHold> watcher) {
    return holds.watch(new ListOptionsBuilder().withResourceVersion(fromVersion).build(), watcher);
  }

  private static <T extends HasMetadata> T createOrUpdate(Resource<T> resource, T object) {
    return object.getMetadata().getResourceVersion() == null
        ? resource.create()
        : resource.update();
  }
}
