package dev.penstock.operator.pool;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one namespace's ledger asks of the API server. No read is cached, no write is retried, and
 * every write but a creation is conditional on the object's resource version. Failures are {@link
 * io.fabric8.kubernetes.client.KubernetesClientException}s.
 */
interface HoldApi {
  record Listing(List<ThrottleHold> holds, String version) {}

  @Nullable ConfigMap readCommitRecord();

  /** Creates it if it has no resource version. */
  ConfigMap writeCommitRecord(ConfigMap commits);

  /** Objects that are still as {@code known} are given from there, and not kept a second time. */
  Listing list(Map<String, ThrottleHold> known);

  @Nullable ThrottleHold read(String name);

  /** Creates it if it has no resource version. */
  ThrottleHold write(ThrottleHold hold);

  /** Does nothing if it is gone. */
  void delete(ThrottleHold hold);

  Watch watch(String fromVersion, Watcher<ThrottleHold> watcher);
}
