package dev.penstock.operator.pool;

import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.PagedList;
import dev.penstock.operator.memory.SharedQuota;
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
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** {@link HoldApi} through Fabric8. */
final class KubernetesHoldApi implements HoldApi {
  private static final int TIMEOUT_MILLIS = 5_000;

  /** Listing the holds again is costly, and the ledger tries every second. */
  private static final Duration PAUSE_WHEN_TOO_LARGE = Duration.ofSeconds(15);

  private final String namespace;
  private final SharedQuota memory;
  private Instant tooLargeUntil = Instant.MIN;
  private final NonNamespaceOperation<ConfigMap, ?, Resource<ConfigMap>> configMaps;
  private final NonNamespaceOperation<
          ThrottleHold, KubernetesResourceList<ThrottleHold>, Resource<ThrottleHold>>
      holds;

  /** Holds that were not made through the ledger are read only while they fit in {@code memory}. */
  KubernetesHoldApi(KubernetesClient shared, String namespace, SharedQuota memory) {
    this.namespace = namespace;
    this.memory = memory;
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
    if (MonotonicTime.now().isBefore(tooLargeUntil)) {
      throw tooLarge();
    }
    List<ThrottleHold> all = new ArrayList<>();
    var bytes = new AtomicLong();
    String version =
        PagedList.read(
            holds,
            found -> {
              claim(bytes.addAndGet(found.bytes()));
              ThrottleHold same = known.getOrDefault(found.name(), found);
              all.add(same.version().equals(found.version()) ? same : found);
            });
    return new Listing(all, version);
  }

  @Override
  public @Nullable ThrottleHold read(String name) {
    ThrottleHold found = holds.withName(name).get();
    if (found != null) {
      claim(memory.usedBy(namespace) + found.bytes());
    }
    return found;
  }

  /** After a failure the ledger drops all that it has read. */
  private void claim(long bytes) {
    if (!memory.tryRaiseTo(namespace, bytes)) {
      memory.set(namespace, 0);
      tooLargeUntil = MonotonicTime.now().plus(PAUSE_WHEN_TOO_LARGE);
      throw tooLarge();
    }
  }

  private static IllegalStateException tooLarge() {
    return new IllegalStateException(
        "its ThrottleHolds take more memory than the operator has for them; delete some.");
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
