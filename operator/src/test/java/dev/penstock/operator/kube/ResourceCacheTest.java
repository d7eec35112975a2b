package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.operator.memory.NamespaceBudget;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.informers.impl.cache.CacheImpl;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceCacheTest {
  private final NamespaceBudget budget = new NamespaceBudget(100_000);
  private final ResourceCache<Pod> cache =
      new ResourceCache<>(new WatchScope(null, Set.of()), budget, CachedKind.PODS, (_, _, _) -> {});
  private final CacheImpl<Pod> informer = new CacheImpl<>();

  @BeforeEach
  void attach() {
    informer.setItemStore(cache.itemStore(WatchScope.ALL));
  }

  @Test
  void anObjectThatIsBeingUpdatedIsNeverMissing() {
    Pod pod = pod("shop", "one");
    informer.put(pod);
    var updates =
        CompletableFuture.runAsync(
            () -> IntStream.range(0, 30_000).forEach(i -> informer.put(pod)));

    int misses = 0;
    while (!updates.isDone()) {
      misses += cache.in("shop").isEmpty() ? 1 : 0;
    }
    updates.join();

    assertThat(misses).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLargestNamespaceIsDroppedWhicheverComesFirst(boolean largeFirst) {
    Runnable large = () -> IntStream.range(0, 70).forEach(i -> informer.put(pod("large", "p" + i)));
    Runnable small =
        () -> IntStream.range(0, 70).forEach(i -> informer.put(pod("small-" + i % 7, "p" + i)));

    (largeFirst ? List.of(large, small) : List.of(small, large)).forEach(Runnable::run);

    assertThat(cache.everything())
        .hasSize(70)
        .noneMatch(pod -> pod.getMetadata().getNamespace().equals("large"));
    assertThatThrownBy(() -> cache.in("large")).hasMessageContaining("suspended");
  }

  @Test
  void aSuspendedNamespaceCostsTheInformerOneKey() {
    budget.suspend("large");

    assertThat(
            IntStream.range(0, 9).mapToObj(i -> informer.getKey(pod("large", "p" + i))).distinct())
        .hasSize(1);
  }

  @Test
  void anObjectThatIsDeletedWhileItsNamespaceLoadsStaysDeleted() {
    budget.suspend("shop");
    budget.startLoading("shop");
    var store = (BudgetedStore<Pod>) cache.itemStore(WatchScope.ALL);

    informer.remove(pod("shop", "deleted"));
    store.load(pod("shop", "deleted"));
    store.load(pod("shop", "kept"));
    assertThatThrownBy(() -> cache.in("shop")).hasMessageContaining("suspended");

    assertThat(budget.finishLoading("shop")).isTrue();
    assertThat(cache.in("shop")).map(pod -> pod.getMetadata().getName()).containsExactly("kept");
    informer.remove(pod("shop", "kept"));
    assertThat(budget.fractionUsed()).isZero();
  }

  private static Pod pod(String namespace, String name) {
    return new PodBuilder().withNewMetadata().withNamespace(namespace).withName(name).and().build();
  }
}
