package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CacheWatchdogTest {
  private boolean watching = true;
  private Supplier<List<HasMetadata>> stored = List::of;
  private List<HasMetadata> cache = List.of();
  private final CacheWatchdog watchdog =
      new CacheWatchdog(() -> watching, () -> stored.get(), () -> cache);

  @Test
  void anEditThatHasNotArrivedAfterAPeriodMeansAStaleCache() {
    cache = at(1);
    stored = () -> at(2);
    assertThat(watchdog.check()).isEmpty();
    assertThat(watchdog.check()).contains("the watch on policies delivers no changes");
  }

  @Test
  void soIsAClusterThatHasGoneBack() {
    cache = at(9);
    stored = () -> at(5);
    assertThat(watchdog.check()).contains("the cluster has gone back to an earlier state");
  }

  @Test
  void anEditThatArrivesWhileTheSampleIsOnItsWayIsNone() {
    cache = at(1);
    stored =
        () -> {
          cache = at(2);
          return at(1);
        };
    assertThat(watchdog.check()).isEmpty();
  }

  @Test
  void aCopyThatIsAlwaysALittleBehindIsNone() {
    for (long generation = 1; generation < 10; generation++) {
      List<HasMetadata> newer = at(generation + 1);
      cache = at(generation);
      stored = () -> newer;
      assertThat(watchdog.check()).isEmpty();
    }
  }

  @Test
  void norIsADeletionOrAnApiServerThatIsAway() {
    stored = () -> at(1);
    assertThat(watchdog.check()).isEmpty();
    stored = List::of;
    assertThat(watchdog.check()).isEmpty();
    stored = () -> at(1);
    assertThat(watchdog.check()).isEmpty();
    stored =
        () -> {
          throw new KubernetesClientException("away");
        };
    assertThat(watchdog.check()).isEmpty();
  }

  @Test
  void aWatchMayBeMissingForAWhileButNotForGood() {
    for (boolean next : List.of(false, false, false, true, false, false, false)) {
      watching = next;
      assertThat(watchdog.check()).isEmpty();
    }
    assertThat(watchdog.check()).contains("a watch has not come back");
  }

  private static List<HasMetadata> at(long generation) {
    var metadata = new PodBuilder().withNewMetadata().withUid("one").withGeneration(generation);
    return List.of(metadata.endMetadata().build());
  }
}
