package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.informers.impl.cache.CacheImpl;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResourceCacheTest {
  @Test
  void anObjectThatIsBeingUpdatedIsNeverMissing() {
    Pod pod =
        new PodBuilder().withNewMetadata().withNamespace("shop").withName("one").and().build();
    var cache = new CacheImpl<Pod>();
    cache.put(pod);

    var updates =
        CompletableFuture.runAsync(() -> IntStream.range(0, 300_000).forEach(i -> cache.put(pod)));
    int misses = 0;
    while (!updates.isDone()) {
      misses += ResourceCache.in(cache, "shop").isEmpty() ? 1 : 0;
    }

    updates.join();
    assertThat(misses).isZero();
  }
}
