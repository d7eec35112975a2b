package dev.penstock.operator.pool;

import static dev.penstock.operator.pool.TestLeader.LABELS;
import static dev.penstock.operator.pool.TestLeader.NAMESPACE;
import static dev.penstock.operator.pool.TestLeader.POLICIES;
import static dev.penstock.operator.pool.TestLeader.POOL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.pool.PoolWire;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClusterPoolsTest {
  private final UnreliableApi api = new UnreliableApi();
  private final TestLeader leader = TestLeader.leading(api);

  @Test
  void aPodTouchesOnlyPoolsOfPoliciesThatSelectIt() {
    leader.put("a", 1);

    assertThat(leader.call(Map.of("app", "shop"), new PoolCall.Delete(POOL, "a")))
        .isEqualTo(Refused.unknown(POOL));
    assertThat(api.holds).hasSize(1);
  }

  @Test
  void aCallThatArrivesLateIsDropped() {
    leader.put("a", 1);

    var sent =
        leader.send(LABELS, new PoolCall.Delete(POOL, "a"), leader.clock.instant().minusMillis(1));

    assertThat(PoolWire.AnswerMessage.decode(sent.join().body()).answer()).isNull();
    assertThat(api.holds).hasSize(1);
  }

  @Test
  void aCallerWhoHangsUpLeavesTheQueue() {
    leader.put("a", 100);
    var waiting = new PoolCall.Put(POOL, "b", 1, null, false, Duration.ofMinutes(1));

    leader.send(LABELS, waiting, leader.clock.instant()).cancel(false);
    leader.delete("a");

    assertThat(api.holds).isEmpty();
  }

  @Test
  void aWaiterWhoseHoldCouldNotBeWrittenIsStillFirstAndCountsOnce() {
    leader.put("a", 100);
    var first = waitFor("first", 100);
    var second = waitFor("second", 100);

    api.delaysNextWrite = () -> api.holds.isEmpty();
    leader.delete("a");
    api.delaysNextWrite = () -> false;
    api.land(0);
    assertThat(first).isNotDone();
    leader.retry();

    assertThat(first).isCompletedWithValue(new PoolAnswer.Held(true, List.of()));
    assertThat(second).isNotDone();
    assertThat(leader.usage()).isEqualTo(new Usage(true, 1, 100));
  }

  @Test
  void aHoldThatCanNeverBeWrittenDoesNotKeepTheLedgerDown() {
    api.refusesHolds = true;
    var waiter = waitFor("over-quota", 1);
    assertThat(waiter).isNotDone();

    leader.retry();
    assertThat(waiter).isCompletedWithValue(Refused.unavailable("the API server does not answer."));
    leader.retry();
    assertThat(leader.usage()).isEqualTo(new Usage(false, 0, 0));
  }

  private CompletableFuture<PoolAnswer> waitFor(String id, long size) {
    var call = new PoolCall.Put(POOL, id, size, null, false, Duration.ofMinutes(1));
    return leader
        .send(LABELS, call, leader.clock.instant())
        .thenApply(sent -> PoolWire.AnswerMessage.decode(sent.body()).answer());
  }

  @Test
  void withNoMemoryLeftOnlyNewHoldsAreRefused() {
    leader.put("a", 1);
    leader.put("b", 1);
    leader.holdMemory.add("others", 1 << 20);

    assertThat(((Refused) leader.put("c", 1)).detail()).contains("share of the operator's memory");
    leader.put("a", 5);
    leader.delete("b");
    assertThat(leader.usage()).isEqualTo(new Usage(false, 1, 5));

    leader.holdMemory.set("others", 0);
    leader.put("c", 1);
    assertThat(leader.usage()).isEqualTo(new Usage(false, 2, 6));
    leader.delete("a");
    assertThat(leader.holdMemory.isUsedBy(NAMESPACE)).isTrue();
    api.delete(api.holds.values().iterator().next());
    api.deliverEvents();
    assertThat(leader.holdMemory.isUsedBy(NAMESPACE)).isFalse();
  }

  @Test
  void withNoMemoryLeftACallDoesNotWait() {
    leader.put("a", 100);
    var call = new PoolCall.Get(POOL, Duration.ofMinutes(1));
    var first = leader.send(LABELS, call, leader.clock.instant());
    var second = leader.send(LABELS, call, leader.clock.instant());
    assertThat(List.of(first, second)).noneMatch(CompletableFuture::isDone);
    assertThat(leader.send(LABELS, call, leader.clock.instant())).isDone();

    first.cancel(false);
    leader.delete("a");
    assertThat(second).isDone();
    assertThat(leader.waitingMemory.isUsedBy(NAMESPACE)).isFalse();
  }

  @Test
  void deletingTheObjectFreesItsCapacityAndShowsInStatusMetricsAndEvents() {
    leader.put("stuck", 100);
    assertThat(leader.pools.paused(NAMESPACE)).containsExactly(POOL);
    assertThat(leader.pools.statesOf(NAMESPACE))
        .containsOnlyKeys(POOL)
        .extractingByKey(POOL)
        .extracting(PoolState::paused, PoolState::items, PoolState::size)
        .containsExactly(true, 1L, 100L);
    assertThat(gauge("penstock_pool_size")).isEqualTo(100);
    assertThat(gauge("penstock_pool_max_items")).isEqualTo(6);
    assertThat(gauge("penstock_pool_paused")).isEqualTo(1);

    api.delete(api.holds.values().iterator().next());
    api.deliverEvents();

    assertThat(leader.pools.paused(NAMESPACE)).isEmpty();
    assertThat(gauge("penstock_pool_size")).isZero();
    assertThat(leader.events)
        .containsExactly(
            "The pool pipeline/originals has paused (items: 1 of 6; size: 100 of 100).",
            "The pool pipeline/originals has resumed (items: 0 of 6; size: 0 of 100).");
  }

  @Test
  void theLateEventOfAnOldDeletionDoesNotTakeTheHoldThatFollowedIt() {
    leader.put("a", 1);
    leader.delete("a");
    leader.put("a", 2);

    api.deliverEvents();

    assertThat(leader.usage()).isEqualTo(new Usage(false, 1, 2));
  }

  @Test
  void aRestoredHoldCountsButACopyUnderAnotherNameDoesNot() {
    var hold = new Hold(new HoldId(POOL, "restored"), 7, null);
    api.write(ThrottleHold.writing(hold, 12, null));
    ThrottleHold copy = ThrottleHold.writing(hold, 12, null);
    copy.getMetadata().setName("copy");
    api.write(copy);

    api.deliverEvents();
    assertThat(leader.usage()).isEqualTo(new Usage(false, 1, 7));

    api.delete(api.holds.get("copy"));
    api.deliverEvents();
    assertThat(leader.usage()).isEqualTo(new Usage(false, 1, 7));
  }

  @Test
  void aWatchThatHasGoneSilentIsReplaced() {
    leader.put("stuck", 100);
    api.delete(api.holds.values().iterator().next());

    leader.clock.advance(Duration.ofMinutes(6));

    assertThat(leader.usage()).isEqualTo(new Usage(false, 0, 0));
  }

  @Test
  void aLabelOnAHoldIsKeptAndCausesNoConflict() {
    leader.put("a", 1);
    ThrottleHold labelled = new KubernetesSerialization().clone(api.list(Map.of()).holds().get(0));
    labelled.getMetadata().setLabels(Map.of("team", "botany"));
    api.write(labelled);
    api.deliverEvents();

    leader.put("a", 2);

    assertThat(leader.usage()).isEqualTo(new Usage(false, 1, 2));
    assertThat(api.read(labelled.name()).getMetadata().getLabels()).containsKey("team");
  }

  @Test
  void holdsStillExpireOnceTheirPolicyIsGone() {
    leader.call(LABELS, new PoolCall.Put(POOL, "a", 1, Duration.ofHours(1), false, Duration.ZERO));
    api.deliverEvents();

    leader.pools.setPolicies(NAMESPACE, List.of());
    assertThat(leader.registry.getMeters()).isEmpty();
    leader.clock.advance(Duration.ofHours(1));

    assertThat(api.holds).isEmpty();
  }

  @Test
  void pausesAreUnknownUntilTheHoldsAreReadAndThenKeptThroughAnOutage() {
    leader.put("a", 100);
    api.delaysNextWrite = () -> true;
    leader.delete("b");
    leader.pools.setPolicies(NAMESPACE, POLICIES);
    assertThat(leader.pools.paused(NAMESPACE)).containsExactly(POOL);

    assertThatIllegalStateException().isThrownBy(() -> TestLeader.leading(api));
  }

  @Test
  void aDamagedCommitRecordIsReportedAndLeftAlone() {
    api.commits.setData(Map.of("version", "1", "settled", "many"));

    assertThatIllegalStateException()
        .isThrownBy(() -> TestLeader.leading(api))
        .withMessageContaining("penstock-ledger is damaged");
    assertThat(api.commits.getData()).containsEntry("settled", "many");
  }

  @Test
  void namesAreValidAndDistinctAndSizesReadable() {
    assertThat(
            Stream.of("a/b", "a b", "A/b", "a%2Fb", "å", "a\u030a", "..", "標本")
                .map(id -> ThrottleHold.nameOf(new HoldId(POOL, id))))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("originals-[0-9a-f]{32}"));
    assertThat(Stream.of(0L, 999L, 612_000_000L, 3L << 30, 1_000_001L).map(ThrottleHold::amount))
        .containsExactly("0", "999", "612M", "3Gi", "1000001");
  }

  private double gauge(String name) {
    return leader
        .registry
        .get(name)
        .tags("namespace", NAMESPACE, "limit", "originals")
        .gauge()
        .value();
  }
}
