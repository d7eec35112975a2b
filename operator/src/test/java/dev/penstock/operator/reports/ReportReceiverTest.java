package dev.penstock.operator.reports;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.policy;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.readyPod;
import static dev.penstock.operator.Fixtures.reportOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.wire.PodReport;
import dev.penstock.wire.ReportOutbox;
import io.fabric8.kubernetes.api.model.Pod;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReportReceiverTest {
  private static final Policy SHOP = policy(1, API);
  private static final String DIGEST = "of-this-entry";
  private static final Pod POD = injected("redirect", readyPod("shop-1", "shop"));
  private static final Pod STRANGER = readyPod("blog-1", "blog");
  private static final Pod LIBRARY = injected("library", readyPod("shop-library", "shop"));
  private static final OperatorMetrics METERS = new OperatorMetrics(new SimpleMeterRegistry());

  /** One leader. The count stands for the status, which outlives it. */
  private final class Leader implements ReportReceiver.Listener {
    final NamespaceBudget budget = new NamespaceBudget(1 << 30);
    final PodRegistry podRegistry = new PodRegistry(namespace -> pods, budget);
    final ReportReceiver receiver = new ReportReceiver(podRegistry, this, () -> now, METERS);

    int take(Pod pod, PodReport report) {
      return receiver.receive(pod, report.encode()).status();
    }

    @Override
    public boolean isOpen(String namespace) {
      return true;
    }

    @Override
    public Policy inForce(String namespace, String policy) {
      return policy.equals(SHOP.name()) ? SHOP : null;
    }

    @Override
    public void add(String namespace, PolicyReport report) {
      report.limits().forEach(limit -> counted += limit.refused());
    }

    @Override
    public void appliedChanged(String namespace, String policy) {}

    @Override
    public void reconcileSelecting(Pod pod) {}
  }

  private List<Pod> pods = List.of(POD, STRANGER, LIBRARY);
  private Instant now = NOW;
  private Leader leader = new Leader();
  private long counted;

  private static Pod injected(String how, Pod pod) {
    pod.getMetadata().setAnnotations(Map.of("penstock.dev/injected", how));
    return pod;
  }

  @Test
  void withOneLeaderEveryRequestCountsOnceWhateverTheNetworkLoses() {
    for (int seed = 0; seed < 200; seed++) {
      assertThat(uncountedAfterChaos(new Random(seed), false)).as("seed %d", seed).isZero();
    }
  }

  @Test
  void acrossLeadersNothingCountsTwice() {
    for (int seed = 0; seed < 200; seed++) {
      assertThat(uncountedAfterChaos(new Random(seed), true)).as("seed %d", seed).isNotNegative();
    }
  }

  private long uncountedAfterChaos(Random random, boolean leadersChange) {
    leader = new Leader();
    counted = 0;
    var outbox = new ReportOutbox("instance");
    outbox.answered(leader.take(POD, outbox.next(totals(0))));
    long refused = 0;
    PodReport delayed = null;
    for (int step = 0; step < 20; step++) {
      refused += random.nextInt(100);
      PodReport report = outbox.next(totals(refused));
      switch (random.nextInt(6)) {
        case 0 -> {} // No connection is made.
        case 1 -> outbox.answered(503);
        case 2 -> {
          delayed = report;
          outbox.unanswered();
        }
        case 3 -> {
          leader.take(POD, report);
          outbox.unanswered();
        }
        default -> outbox.answered(leader.take(POD, report));
      }
      if (delayed != null && random.nextBoolean()) {
        leader.take(POD, delayed);
        delayed = null;
      }
      if (leadersChange && random.nextInt(4) == 0) {
        leader = new Leader();
        delayed = null;
      }
      assertThat(counted).isLessThanOrEqualTo(refused);
    }
    while (outbox.hasUnsent(totals(refused))) {
      assertThat(outbox.answered(leader.take(POD, outbox.next(totals(refused))))).isTrue();
    }
    return refused - counted;
  }

  @Test
  void aPodReportsOnlyOnPoliciesThatSelectItAndOnlyOnce() {
    leader.take(STRANGER, new PodReport("a", 1, false, totals(5)));
    assertThat(counted).isZero();
    assertThat(leader.podRegistry.applied(STRANGER, "shop")).isNull();

    var twice = new Report(List.of(reportOf(SHOP, 5), reportOf(SHOP, 5)));
    leader.take(POD, new PodReport("a", 1, false, twice));
    assertThat(counted).isEqualTo(5);
  }

  @Test
  void theSameGenerationOfAnEarlierPolicyOfThatNameIsNotEnforcement() {
    var stale = new Report(List.of(reportOf(policy(1, rate("api", "99")), 0)));
    leader.take(POD, new PodReport("a", 1, false, stale));
    assertThat(enforces(POD)).isFalse();

    leader.take(POD, new PodReport("a", 2, false, totals(0)));
    assertThat(enforces(POD)).isTrue();
  }

  @Test
  void anotherEntryWithTheSameGenerationAndLimitsIsNotEnforcement() {
    leader.take(LIBRARY, new PodReport("a", 1, false, running("of-another")));
    assertThat(enforces(LIBRARY)).isFalse();

    leader.take(LIBRARY, new PodReport("older-release", 1, false, totals(0)));
    leader.take(LIBRARY, new PodReport("b", 1, false, running(DIGEST)));
    assertThat(enforces(LIBRARY)).isFalse();

    leader.take(LIBRARY, new PodReport("a", 2, false, running(DIGEST)));
    assertThat(enforces(LIBRARY)).isTrue();
  }

  @Test
  void aReportThatItsPodsDeletionOvertakesLeavesNothingBehind() {
    pods = List.of();
    leader.podRegistry.forget(POD);

    int status = leader.take(POD, new PodReport("a", 1, false, totals(5)));

    assertThat(leader.podRegistry.applied(POD, "shop")).isNull();
    assertThat(status).isEqualTo(503);
    assertThat(counted).isZero();
  }

  @Test
  void aPodEnforcesOnlyWhatAllOfItsLibraryProcessesDo() {
    var rejecting = new PolicyReport("shop", 0, "spec.x: unknown", List.of());
    leader.take(LIBRARY, new PodReport("b", 1, false, new Report(List.of())));
    leader.take(LIBRARY, new PodReport("a", 1, false, totals(0)));
    assertThat(enforces(LIBRARY)).isFalse();

    leader.take(LIBRARY, new PodReport("b", 2, false, new Report(List.of(rejecting))));
    leader.take(LIBRARY, new PodReport("a", 2, false, totals(0)));
    assertThat(enforces(LIBRARY)).isFalse();
    assertThat(leader.podRegistry.applied(LIBRARY, "shop").error()).isEqualTo("spec.x: unknown");

    leader.take(LIBRARY, new PodReport("b", 3, false, totals(0)));
    assertThat(enforces(LIBRARY)).isTrue();
  }

  @Test
  void aSidecarsSuccessorReplacesItAtOnceAndALibrarysAfterATimeout() {
    for (Pod pod : List.of(POD, LIBRARY)) {
      leader.take(pod, new PodReport("ended", 1, false, new Report(List.of())));
      leader.take(pod, new PodReport("next", 1, false, totals(0)));
    }
    assertThat(enforces(POD)).isTrue();
    assertThat(enforces(LIBRARY)).isFalse();

    now = now.plus(PodRegistry.TIME_TO_REPORT).plusSeconds(1);
    leader.take(LIBRARY, new PodReport("next", 2, false, totals(0)));
    assertThat(enforces(LIBRARY)).isTrue();
  }

  @Test
  void processesThatTakeTurnsHaveEachReportCountedOnce() {
    leader.take(LIBRARY, new PodReport("a", 1, false, totals(1)));
    leader.take(LIBRARY, new PodReport("b", 1, false, totals(10)));
    leader.take(LIBRARY, new PodReport("a", 2, true, totals(100)));
    leader.take(LIBRARY, new PodReport("b", 2, false, totals(1000)));
    assertThat(counted).isEqualTo(1111);

    // The first copy of a's second report, which was held up on its way.
    leader.take(LIBRARY, new PodReport("a", 2, false, totals(100)));

    assertThat(counted).isEqualTo(1111);
  }

  @Test
  void aPodsErrorIsCutAndCannotSteerATerminal() {
    var report = new PolicyReport("shop", 0, "\u001b[2J" + "x".repeat(9999), List.of());
    leader.take(POD, new PodReport("a", 1, false, new Report(List.of(report))));

    assertThat(leader.podRegistry.applied(POD, "shop").error()).startsWith("?[2Jx").hasSize(300);
  }

  @Test
  void aPodThatFloodsIsRefusedAndOthersAreNot() {
    var statuses =
        IntStream.range(1, 100).map(i -> leader.take(POD, new PodReport("a", i, false, totals(1))));

    assertThat(statuses.filter(status -> status == 429).count()).isEqualTo(48);
    assertThat(counted).isEqualTo(51);
    assertThat(leader.take(STRANGER, new PodReport("b", 1, false, totals(1)))).isEqualTo(204);
  }

  @Test
  void malformedAndLateReportsCountNothing() {
    assertThat(leader.receiver.receive(POD, "{".getBytes(UTF_8)).status()).isEqualTo(400);
    leader.receiver.close();
    assertThat(leader.take(POD, new PodReport("a", 1, false, totals(5)))).isEqualTo(503);
    assertThat(counted).isZero();
  }

  @Test
  void sharesGoByThePodsWithAnEnforcerWhetherOrNotThisLeaderHasTheirReports() {
    Pod plain = readyPod("shop-2", "shop");
    var podRegistry =
        new PodRegistry(
            namespace -> List.of(POD, plain, injected("redirect", readyPod("blog-2", "blog"))),
            leader.budget);

    assertThat(podRegistry.countEnforcers("ns", SHOP.selector())).isEqualTo(1);
  }

  @Test
  void whatAPodReportsIsChargedUntilThePodIsGone() {
    leader.take(POD, new PodReport("a", 1, false, totals(0)));
    assertThat(leader.budget.fractionUsed()).isPositive();

    leader.podRegistry.forget(POD);
    assertThat(leader.budget.fractionUsed()).isZero();
  }

  @Test
  void aNewLeaderWaitsOnlyForPodsThatCanReport() {
    leader.podRegistry.await(POD);
    leader.podRegistry.await(STRANGER);

    assertThat(leader.podRegistry.isAwaited(POD)).isTrue();
    assertThat(leader.podRegistry.isAwaited(STRANGER)).isFalse();

    leader.take(POD, new PodReport("a", 1, false, totals(0)));
    assertThat(leader.podRegistry.isAwaited(POD)).isFalse();
  }

  private boolean enforces(Pod pod) {
    return leader.podRegistry.applied(pod, "shop").enforces(SHOP, DIGEST);
  }

  private static Report running(String digest) {
    return new Report(List.of(reportOf(SHOP, 0).withDigest(digest)));
  }

  private static Report totals(long refused) {
    return new Report(List.of(reportOf(SHOP, refused)));
  }
}
