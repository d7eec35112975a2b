package dev.penstock.operator.pool;

import static dev.penstock.operator.pool.TestLeader.leading;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Held;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Leaders that crash, freeze or both believe that they lead, and writes that land late. */
class FencingTest {
  private static final long ABSENT = -1;

  private final UnreliableApi api = new UnreliableApi();
  private final TestLeader old = leading(api);

  @Test
  void aFrozenLeadersGrantIsNeitherAcknowledgedNorCounted() {
    whileFrozen(() -> assertThat(leading(api).put("new", 100)).isInstanceOf(Held.class));

    assertUnavailable(old.put("stale", 100));

    assertThat(sizes()).containsKey("stale");
    assertThat(leading(api).usage()).isEqualTo(new Usage(true, 1, 100));
    assertThat(sizes()).isEqualTo(Map.of("new", 100L));
  }

  @Test
  void aLateUpdateIsUndoneByTheLeaderThatSeesIt() {
    old.put("a", 10);
    api.delaysNextWrite = () -> api.lateWrites.isEmpty();
    assertUnavailable(old.put("a", 90));
    TestLeader next = leading(api);
    next.put("b", 80);

    api.delaysNextWrite = () -> false;
    api.land(0);
    api.deliverEvents();

    assertThat(sizes()).isEqualTo(Map.of("a", 10L, "b", 80L));
    assertThat(next.put("a", 20)).isInstanceOf(Held.class);
  }

  @Test
  void aLateDeleteDoesNotTakeAHoldThatWasPutAgain() {
    old.put("a", 10);
    whileFrozen(() -> assertThat(leading(api).put("a", 10)).isInstanceOf(Held.class));

    assertUnavailable(old.delete("a"));

    assertThat(sizes()).isEqualTo(Map.of("a", 10L));
  }

  @Test
  void aFormerLeaderDoesNotAcknowledgeDeletingWhatItNeverSaw() {
    leading(api).put("a", 10);

    assertUnavailable(old.delete("a"));
  }

  @Test
  void aCrashBeforeTheConfirmationLeavesNothing() {
    old.put("a", 10);
    api.delaysNextWrite = () -> sizes().get("a") == 100 && api.lateWrites.isEmpty();
    assertUnavailable(old.put("a", 100));

    assertThat(leading(api).usage()).isEqualTo(new Usage(false, 1, 10));
    api.land(0);
    assertThat(leading(api).usage()).isEqualTo(new Usage(false, 1, 10));
  }

  @Test
  void aPausedPoolIsStillPausedUnderTheNextLeader() {
    old.put("a", 60);
    old.put("b", 60);

    TestLeader next = leading(api);

    assertThat(next.usage()).isEqualTo(new Usage(true, 1, 60));
    assertThat(next.events).isEmpty();
  }

  @Test
  void aReplicaThatKnowsItLostTheLeaseLeavesTheCommitRecordAlone() {
    TestLeader next = leading(api);
    old.believesItLeads = false;
    assertUnavailable(old.delete("a"));
    old.retry();

    assertThat(next.put("a", 1)).isInstanceOf(Held.class);
  }

  @Test
  void holdsOutliveACommitRecordThatIsLostOrRestoredFromAnOlderBackup() {
    ConfigMap backup = api.commits;
    old.put("a", 1);
    old.put("b", 2);

    api.commits = backup;
    assertThat(leading(api).usage()).isEqualTo(new Usage(false, 2, 3));
    api.commits = null;
    assertThat(leading(api).usage()).isEqualTo(new Usage(false, 2, 3));
  }

  static LongStream seeds() {
    return LongStream.range(0, 30);
  }

  /** Three replicas all believe that they lead, and one write in twelve lands whenever. */
  @ParameterizedTest
  @MethodSource("seeds")
  void noAcknowledgedCallIsLostAndNoMaximumIsPassed(long seed) {
    var random = new Random(seed);
    List<TestLeader> replicas = new ArrayList<>(List.of(leading(api), leading(api), old));
    Map<String, Set<Long>> possibleSizes = new HashMap<>();
    int acknowledged = 0;
    TestLeader replica = old;
    for (int step = 0; step < 400; step++) {
      api.delaysNextWrite = () -> random.nextInt(12) == 0;
      replica = random.nextInt(8) == 0 ? replicas.get(random.nextInt(3)) : replica;
      replica.retry();
      String id = "id" + random.nextInt(7);
      long size = random.nextInt(3) == 0 ? ABSENT : 10L * random.nextInt(4);
      Set<Long> possible = possibleSizes.computeIfAbsent(id, any -> new HashSet<>(Set.of(ABSENT)));
      PoolAnswer answer = size == ABSENT ? replica.delete(id) : replica.put(id, size);
      if (!(answer instanceof Refused refused)) {
        acknowledged++;
        possible.clear();
        possible.add(size);
      } else if (refused.cause() == Cause.UNAVAILABLE) {
        possible.add(size);
      }
      if (!api.lateWrites.isEmpty() && random.nextInt(6) == 0) {
        api.land(random.nextInt(api.lateWrites.size()));
      }
      if (random.nextInt(4) == 0) {
        api.deliverEvents();
      }
      if (random.nextInt(40) == 0) {
        replica.clock.advance(Duration.ofMinutes(6));
      }
      if (random.nextInt(10) == 0) {
        audit(possibleSizes);
      }
    }
    audit(possibleSizes);
    assertThat(acknowledged).isGreaterThan(100);
  }

  private void audit(Map<String, Set<Long>> possibleSizes) {
    api.delaysNextWrite = () -> false;
    TestLeader auditor = leading(api);
    Usage usage = (Usage) auditor.usage();
    auditor.pools.close();

    Map<String, Long> sizes = sizes();
    possibleSizes.forEach(
        (id, possible) -> assertThat(possible).as(id).contains(sizes.getOrDefault(id, ABSENT)));
    assertThat(usage.items()).isEqualTo(sizes.size()).isLessThanOrEqualTo(6);
    assertThat(usage.size())
        .isEqualTo(sizes.values().stream().mapToLong(Long::longValue).sum())
        .isLessThanOrEqualTo(100);
  }

  private void whileFrozen(Runnable othersGoOn) {
    api.beforeWrite =
        () -> {
          api.beforeWrite = () -> {};
          othersGoOn.run();
        };
  }

  private Map<String, Long> sizes() {
    Map<String, Long> sizes = new HashMap<>();
    for (ThrottleHold object : api.holds.values()) {
      Hold hold = object.hold();
      sizes.put(hold.id().id(), hold.size());
    }
    return sizes;
  }

  private static void assertUnavailable(PoolAnswer answer) {
    assertThat(answer)
        .isInstanceOfSatisfying(
            Refused.class, refused -> assertThat(refused.cause()).isEqualTo(Cause.UNAVAILABLE));
  }
}
