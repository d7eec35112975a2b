package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Notices that the leader's cache has gone stale. It then looks like a cluster in which nothing
 * changes: edits are ignored while status says Ready.
 *
 * <p>An informer that knows that it has no watch is given time to get one. One whose watch is alive
 * but wrong is found out by a sample of the policies. That happens when etcd is restored from a
 * snapshot, and the watch waits for a version that is now in the future.
 */
public final class CacheWatchdog {
  public static final Duration PERIOD = Duration.ofSeconds(15);

  /** Together longer than an informer's longest back-off. */
  private static final int CHECKS_WITHOUT_A_WATCH = 4;

  private final BooleanSupplier allWatching;
  private final Supplier<List<? extends HasMetadata>> sample;
  private final Supplier<List<? extends HasMetadata>> cache;
  private int checksWithoutAWatch;
  private Map<String, Long> lastSample = Map.of();

  public CacheWatchdog(
      BooleanSupplier allWatching,
      Supplier<List<? extends HasMetadata>> sample,
      Supplier<List<? extends HasMetadata>> cache) {
    this.allWatching = allWatching;
    this.sample = sample;
    this.cache = cache;
  }

  /** To be called once a {@link #PERIOD}. Returns what is wrong. */
  public Optional<String> check() {
    checksWithoutAWatch = allWatching.getAsBoolean() ? 0 : checksWithoutAWatch + 1;
    if (checksWithoutAWatch >= CHECKS_WITHOUT_A_WATCH) {
      return Optional.of("a watch has not come back");
    }
    Map<String, Long> earlier = lastSample;
    // Read before the sample, the copy can be ahead of it only if the cluster has gone back.
    Map<String, Long> cached = generationsByUid(cache.get());
    try {
      lastSample = generationsByUid(sample.get());
    } catch (KubernetesClientException away) {
      lastSample = Map.of();
    }
    if (lastSample.entrySet().stream()
        .anyMatch(stored -> cached.getOrDefault(stored.getKey(), 0L) > stored.getValue())) {
      return Optional.of("the cluster has gone back to an earlier state");
    }
    // What was stored a period ago has had time to arrive, unless it has been deleted since.
    boolean behind =
        lastSample.keySet().stream()
            .anyMatch(uid -> cached.getOrDefault(uid, 0L) < earlier.getOrDefault(uid, 0L));
    return behind ? Optional.of("the watch on policies delivers no changes") : Optional.empty();
  }

  private static Map<String, Long> generationsByUid(List<? extends HasMetadata> objects) {
    var generations = new HashMap<String, Long>();
    objects.forEach(
        each -> generations.put(each.getMetadata().getUid(), each.getMetadata().getGeneration()));
    return generations;
  }
}
