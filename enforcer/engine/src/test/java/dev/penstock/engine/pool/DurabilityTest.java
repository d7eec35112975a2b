package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.Rig.NO_WAIT;
import static dev.penstock.engine.pool.Rig.pool;
import static dev.penstock.engine.pool.Rig.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DurabilityTest {
  private final Rig rig = Rig.of("name: p, pool: {maxSize: 100}");
  private final List<CompletableFuture<PoolAnswer>> calls = new ArrayList<>();

  @Test
  void callsThatComeDuringACommitShareTheNextAndWaitForIt() {
    rig.duringCommit =
        () -> {
          for (int i = 0; i < 50; i++) {
            calls.add(rig.ask("p", "later-" + i, 1, NO_WAIT));
          }
          rig.duringCommit = () -> assertThat(calls).noneMatch(CompletableFuture::isDone);
        };

    rig.put("p", "first", 1);

    assertThat(calls).hasSize(50).allMatch(call -> status(call) == 201);
    assertThat(rig.commits).isEqualTo(2);
  }

  @Test
  void aFailedCommitRefusesThoseWhoCannotWaitAndChangesNothing() {
    rig.put("p", "a", 30);
    var waiter = rig.ask("p", "large", 80, Duration.ofSeconds(10));

    rig.broken = true;
    assertThat(rig.ledger.call(new PoolCall.Delete(pool("p"), "a")).join())
        .isEqualTo(Refused.unavailable("the disk is full."));
    rig.clock.advance(Duration.ofSeconds(9));
    assertThat(waiter).isNotDone();
    rig.clock.advance(Duration.ofSeconds(1));
    assertThat(waiter).isCompletedWithValue(Refused.unavailable("the disk is full."));
    assertThat(rig.put("p", "b", 1)).isEqualTo(503);

    rig.broken = false;
    rig.clock.advance(Duration.ofSeconds(1));
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 1, 30));
  }

  @Test
  void waitersKeepTheirPlacesThroughAFailure() {
    rig.put("p", "a", 100);
    var leaver = rig.ask("p", "leaver", 100, Duration.ofMinutes(1));
    for (int i = 0; i < 20; i++) {
      if (i == 10) {
        rig.broken = true;
        assertThat(rig.delete("p", "a")).isEqualTo(503);
        leaver.cancel(false);
      }
      calls.add(rig.ask("p", "waiter-" + i, 100, Duration.ofMinutes(1)));
    }
    rig.clock.advance(Duration.ofSeconds(3));
    rig.broken = false;
    rig.clock.advance(Duration.ofSeconds(1));

    for (int i = 0; i < 20; i++) {
      assertThat(calls.subList(i, 20)).noneMatch(CompletableFuture::isDone);
      rig.delete("p", i == 0 ? "a" : "waiter-" + (i - 1));
      assertThat(status(calls.get(i))).isEqualTo(201);
    }
  }

  @Test
  void aPauseIsToldOnlyOnceItIsDurable() {
    rig.broken = true;
    rig.put("p", "a", 100);

    assertThat(PoolState.pausedAmong(rig.states)).isEmpty();
  }

  @Test
  void deletingWhatIsNotThereStillProvesThatTheLedgerIsOurs() {
    rig.broken = true;

    assertThat(rig.delete("p", "granted-by-a-successor")).isEqualTo(503);
  }

  @Test
  void readsAndPlainRefusalsWriteNothing() {
    rig.put("p", "a", 100);
    rig.put("p", "b", 1);
    rig.usage("p");
    rig.clock.advance(Duration.ofHours(1));

    assertThat(rig.commits).isEqualTo(1);
  }

  @Test
  void aCallWhoseCallerHasLongGivenUpIsDropped() {
    rig.duringCommit =
        () -> {
          calls.add(rig.ledger.call(new PoolCall.Delete(pool("p"), "a")));
          rig.clock.advance(Ledger.MAX_LATENESS.plusNanos(1));
        };

    rig.put("p", "a", 1);

    assertThat(status(calls.get(0))).isEqualTo(503);
    assertThat(rig.stored).hasSize(1);
  }

  @Test
  void closingRefusesWaitersAndLaterCalls() {
    rig.put("p", "a", 100);
    var waiter = rig.ask("p", "b", 1, Duration.ofMinutes(1));

    assertThat(rig.ledger.close()).isDone();

    assertThat(status(waiter)).isEqualTo(503);
    assertThat(rig.delete("p", "a")).isEqualTo(503);
  }
}
