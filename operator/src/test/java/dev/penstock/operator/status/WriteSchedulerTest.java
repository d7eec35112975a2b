package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.NOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.operator.kube.OperatorMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WriteSchedulerTest {
  private static final int ROUND = 23;
  private static final OperatorMetrics METRICS = new OperatorMetrics(new SimpleMeterRegistry());

  private final SimulatedClock clock = new SimulatedClock(NOW);
  private final WriteScheduler scheduler = new WriteScheduler(clock, Runnable::run, METRICS);
  private final Map<String, Integer> written = new HashMap<>();

  @Test
  void theRateHoldsFromTheMomentThatAWholeClusterBeginsToRefuse() {
    for (int namespace = 0; namespace < 25; namespace++) {
      for (int policy = 0; policy < 20; policy++) {
        queue("ns-" + namespace, policy, ROUND);
      }
    }
    for (int second = 1; second <= 200; second++) {
      clock.advance(Duration.ofSeconds(1));
      int allowed = second * WriteScheduler.WRITES_PER_SECOND;
      assertThat(written.values().stream().mapToInt(n -> n).sum())
          .isBetween(allowed, allowed + ROUND);
    }
  }

  @Test
  void namespacesShareItEvenlyWhateverTheSizeOfTheirJobs() {
    for (int job = 0; job < 5000; job++) {
      queue("large", job, ROUND);
      queue("small", job, 1);
    }
    clock.advance(Duration.ofSeconds(100));
    assertThat(written.values()).allSatisfy(n -> assertThat(n).isCloseTo(2500, within(ROUND)));
  }

  @Test
  void aBusyNamespaceDelaysAnotherByOneRoundAtMost() {
    for (int job = 0; job < 1000; job++) {
      queue("busy", job, ROUND);
    }
    clock.advance(Duration.ofSeconds(60));
    queue("quiet", 0, 1);
    clock.advance(Duration.ofMillis(ROUND * 1000 / WriteScheduler.WRITES_PER_SECOND));
    assertThat(written).containsEntry("quiet", 1);
  }

  @Test
  void aJobThatIsQueuedAgainRunsOnce() {
    queue("ns", 0, 1);
    queue("ns", 0, 2);
    clock.advance(Duration.ofSeconds(1));
    queue("ns", 0, 10);
    clock.advance(Duration.ofSeconds(1));
    assertThat(written).containsEntry("ns", 12);
  }

  @Test
  void aFailedWriteDoesNotStopItsNamespaceOrAnyOther() {
    scheduler.queue(
        "ns",
        "broken",
        () -> {
          throw new IllegalStateException("exceeded quota");
        });
    queue("ns", 0, 1);
    queue("other", 0, 1);

    clock.advance(Duration.ofSeconds(1));

    assertThat(written).isEqualTo(Map.of("ns", 1, "other", 1));
  }

  private void queue(String namespace, int key, int writes) {
    for (int write = 0; write < writes; write++) {
      scheduler.queue(
          namespace, List.of(key, write), () -> written.merge(namespace, 1, Integer::sum));
    }
  }
}
