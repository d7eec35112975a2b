package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.LedgerFixture.NO_WAIT;
import static dev.penstock.engine.pool.LedgerFixture.pool;
import static dev.penstock.engine.pool.LedgerFixture.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DurabilityTest {
  private final LedgerFixture fixture = LedgerFixture.of("name: p, pool: {maxSize: 100}");
  private final List<CompletableFuture<PoolAnswer>> calls = new ArrayList<>();

  @Test
  void callsThatComeDuringACommitShareTheNextAndWaitForIt() {
    fixture.duringCommit =
        () -> {
          for (int i = 0; i < 50; i++) {
            calls.add(fixture.ask("p", "later-" + i, 1, NO_WAIT));
          }
          fixture.duringCommit = () -> assertThat(calls).noneMatch(CompletableFuture::isDone);
        };

    fixture.put("p", "first", 1);

    assertThat(calls).hasSize(50).allMatch(call -> status(call) == 201);
    assertThat(fixture.commits).isEqualTo(2);
  }

  @Test
  void aFailedCommitRefusesThoseWhoCannotWaitAndChangesNothing() {
    fixture.put("p", "a", 30);
    var waiter = fixture.ask("p", "large", 80, Duration.ofSeconds(10));

    fixture.broken = true;
    assertThat(fixture.ledger.call(new PoolCall.Delete(pool("p"), "a")).join())
        .isEqualTo(Refused.unavailable("the disk is full."));
    fixture.clock.advance(Duration.ofSeconds(9));
    assertThat(waiter).isNotDone();
    fixture.clock.advance(Duration.ofSeconds(1));
    assertThat(waiter).isCompletedWithValue(Refused.unavailable("the disk is full."));
    assertThat(fixture.put("p", "b", 1)).isEqualTo(503);

    fixture.broken = false;
    fixture.clock.advance(Duration.ofSeconds(1));
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 1, 30));
  }

  @Test
  void waitersKeepTheirPlacesThroughAFailure() {
    fixture.put("p", "a", 100);
    var leaver = fixture.ask("p", "leaver", 100, Duration.ofMinutes(1));
    for (int i = 0; i < 20; i++) {
      if (i == 10) {
        fixture.broken = true;
        assertThat(fixture.delete("p", "a")).isEqualTo(503);
        leaver.cancel(false);
      }
      calls.add(fixture.ask("p", "waiter-" + i, 100, Duration.ofMinutes(1)));
    }
    fixture.clock.advance(Duration.ofSeconds(3));
    fixture.broken = false;
    fixture.clock.advance(Duration.ofSeconds(1));

    for (int i = 0; i < 20; i++) {
      assertThat(calls.subList(i, 20)).noneMatch(CompletableFuture::isDone);
      fixture.delete("p", i == 0 ? "a" : "waiter-" + (i - 1));
      assertThat(status(calls.get(i))).isEqualTo(201);
    }
  }

  @Test
  void aPauseIsToldOnlyOnceItIsDurable() {
    fixture.broken = true;
    fixture.put("p", "a", 100);

    assertThat(PoolState.pausedAmong(fixture.states)).isEmpty();
  }

  @Test
  void deletingWhatIsNotThereStillProvesThatTheLedgerIsOurs() {
    fixture.broken = true;

    assertThat(fixture.delete("p", "granted-by-a-successor")).isEqualTo(503);
  }

  @Test
  void readsAndPlainRefusalsWriteNothing() {
    fixture.put("p", "a", 100);
    fixture.put("p", "b", 1);
    fixture.usage("p");
    fixture.clock.advance(Duration.ofHours(1));

    assertThat(fixture.commits).isEqualTo(1);
  }

  @Test
  void aCallWhoseCallerHasLongGivenUpIsDropped() {
    fixture.duringCommit =
        () -> {
          calls.add(fixture.ledger.call(new PoolCall.Delete(pool("p"), "a")));
          fixture.clock.advance(Ledger.MAX_LATENESS.plusNanos(1));
        };

    fixture.put("p", "a", 1);

    assertThat(status(calls.get(0))).isEqualTo(503);
    assertThat(fixture.stored).hasSize(1);
  }

  @Test
  void closingRefusesWaitersAndLaterCalls() {
    fixture.put("p", "a", 100);
    var waiter = fixture.ask("p", "b", 1, Duration.ofMinutes(1));

    assertThat(fixture.ledger.close()).isDone();

    assertThat(status(waiter)).isEqualTo(503);
    assertThat(fixture.delete("p", "a")).isEqualTo(503);
  }
}
