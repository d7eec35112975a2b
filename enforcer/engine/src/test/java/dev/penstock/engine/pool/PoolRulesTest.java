package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.LedgerFixture.NO_WAIT;
import static dev.penstock.engine.pool.LedgerFixture.policy;
import static dev.penstock.engine.pool.LedgerFixture.pool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Held;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class PoolRulesTest {
  private static final String HUNDRED = "name: p, pool: {maxSize: 100}";
  private static final String INNER = "name: inner, pool: {within: p, maxItems: 4}";

  @Test
  void wantOfRoomPausesOnlyAboveResumeAt() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED);
    fixture.put("p", "a", 50);
    assertThat(fixture.put("p", "large", 51)).isEqualTo(503);
    assertThat(fixture.put("p", "b", 1)).isEqualTo(201);

    assertThat(fixture.ask("p", "large", 51, NO_WAIT).join())
        .isEqualTo(
            new Refused(
                Cause.NO_ROOM,
                "The pool pipeline/p has no room for a hold of size 51 (items: 2; size: 51 of 100).",
                List.of(pool("p"))));
    assertThat(fixture.put("p", "c", 1)).isEqualTo(503);
    assertThat(fixture.storedPaused).containsExactly(pool("p"));
  }

  @Test
  void aHoldThatCanNeverFitPausesNothing() {
    LedgerFixture fixture =
        LedgerFixture.of(HUNDRED, "name: inner, pool: {within: p, maxSize: 20}");
    fixture.put("p", "a", 90);

    assertThat(fixture.put("inner", "b", 21)).isEqualTo(422);
    assertThat(fixture.put("p", "a", 101)).isEqualTo(422);
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 1, 90));
    assertThat(LedgerFixture.of("name: p, pool: {maxItems: 0}").put("p", "a", 0)).isEqualTo(422);
  }

  @Test
  void resumingTakesBothItemsAndSize() {
    LedgerFixture fixture = LedgerFixture.of("name: p, pool: {maxItems: 4, maxSize: 100}");
    fixture.fill("p", 3, 1);
    fixture.put("p", "large", 60);

    fixture.delete("p", "0");
    fixture.delete("p", "1");
    assertThat(fixture.usage("p").paused()).isTrue();
    fixture.put("p", "large", 49);
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 2, 50));
  }

  @Test
  void aPausedPoolLetsItsHoldsChangeWithinItsMaximum() {
    LedgerFixture fixture = LedgerFixture.of("name: p, pool: {maxItems: 2, maxSize: 100}");
    fixture.fill("p", 2, 10);

    assertThat(fixture.put("p", "0", 90)).isEqualTo(200);
    assertThat(fixture.put("p", "0", 91)).isEqualTo(503);
    assertThat(fixture.force("p", "0", 500)).isEqualTo(200);
    assertThat(fixture.put("p", "0", 500)).isEqualTo(200);
    assertThat(fixture.put("p", "0", 499)).isEqualTo(200);
  }

  @Test
  void aRefusalFromAboveCountsNowhere() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED, INNER);
    fixture.put("p", "a", 40);

    assertThat(fixture.put("inner", "a", 61)).isEqualTo(503);
    assertThat(fixture.usage("inner")).isEqualTo(new Usage(false, 0, 0));
    assertThat(fixture.put("inner", "a", 60)).isEqualTo(201);
    assertThat(fixture.usage("inner")).isEqualTo(new Usage(true, 1, 60));
  }

  @Test
  void aTtlIsReplacedByEachPutAndOutlivesARestart() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED);
    fixture.put("p", "renewed", 1, Duration.ofMinutes(10));
    fixture.put("p", "kept", 2, Duration.ofMinutes(10));
    fixture.clock.advance(Duration.ofMinutes(9));
    fixture.put("p", "renewed", 1, Duration.ofMinutes(10));
    fixture.put("p", "kept", 2);
    fixture.restart();

    fixture.clock.advance(Duration.ofMinutes(10).minusNanos(1));
    assertThat(fixture.stored).hasSize(2);
    fixture.clock.advance(Duration.ofNanos(1));
    assertThat(fixture.stored.keySet()).containsExactly(new HoldId(pool("p"), "kept"));
  }

  @Test
  void aDryRunAcceptsEveryHoldAndShowsCallersNothing() {
    LedgerFixture fixture = LedgerFixture.of("mode: DryRun, " + HUNDRED, INNER);
    fixture.put("p", "a", 100);

    assertThat(fixture.ask("inner", "b", 1, NO_WAIT).join())
        .isEqualTo(new Held(true, List.of(pool("p"))));
    assertThat(fixture.put("p", "huge", 1_000)).isEqualTo(201);
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 3, 1_101));
    assertThat(PoolState.pausedAmong(fixture.states)).containsExactly(pool("p"));
    assertThat(fixture.pauses.get(0).message()).contains("would have paused");

    fixture.apply(policy("", HUNDRED, INNER));
    assertThat(fixture.put("inner", "c", 0)).isEqualTo(503);
  }

  @Test
  void anEnforcedPoolStillBindsADryRunWithinIt() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED, "mode: DryRun, " + INNER);
    fixture.fill("inner", 5, 20);

    assertThat(fixture.put("inner", "next", 1)).isEqualTo(503);
  }

  @Test
  void anExpiredPolicyStopsRefusingAndGoesOnCounting() {
    LedgerFixture fixture =
        new LedgerFixture(policy("expiresAt: '2027-01-02T01:00:00Z',", HUNDRED));
    fixture.put("p", "a", 100);

    fixture.clock.advance(Duration.ofHours(1));

    assertThat(PoolState.pausedAmong(fixture.states)).isEmpty();
    assertThat(fixture.put("p", "b", 1_000)).isEqualTo(201);
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 2, 1_100));
  }

  @Test
  void holdsAndThePauseReturnWithTheirPolicy() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED);
    fixture.fill("p", 5, 20);

    fixture.apply();
    fixture.restart();
    assertThat(fixture.put("p", "next", 1)).isEqualTo(404);
    assertThat(fixture.delete("p", "never-was")).isEqualTo(404);
    assertThat(fixture.delete("p", "0")).isEqualTo(204);

    fixture.apply(policy("", HUNDRED));
    assertThat(fixture.usage("p")).isEqualTo(new Usage(true, 4, 80));
  }

  @Test
  void anEditRecountsAndPausesOrResumes() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED, "name: inner, pool: {maxItems: 4}");
    fixture.put("inner", "a", 100);

    fixture.apply(policy("", HUNDRED, INNER));
    assertThat(fixture.usage("p")).isEqualTo(new Usage(true, 1, 100));
    fixture.apply(policy("", "name: p, pool: {maxSize: 199}", INNER));
    assertThat(fixture.usage("p").paused()).isTrue();
    fixture.apply(policy("", "name: p, pool: {maxSize: 200}", INNER));
    assertThat(fixture.usage("p").paused()).isFalse();
  }

  @Test
  void aNamespaceHasAtMostTenThousandHoldsWhoseSumDoesNotOverflow() {
    LedgerFixture fixture = LedgerFixture.of("name: p, pool: {maxItems: 1M}");
    fixture.fill("p", 10_000, Hold.MAX_SIZE);

    assertThat(fixture.force("p", "next", 0)).isEqualTo(503);
    assertThat(fixture.put("p", "0", Hold.MAX_SIZE)).isEqualTo(200);
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 10_000, 5_000_000_000_000_000_000L));
  }

  @Test
  void badInputNamesItsCause() {
    LedgerFixture fixture = LedgerFixture.of(HUNDRED);
    var refusal = assertThatIllegalArgumentException();

    refusal.isThrownBy(() -> fixture.put("p", "a", -1)).withMessageStartingWith("size:");
    refusal.isThrownBy(() -> fixture.force("p", "a", Long.MAX_VALUE)).withMessageContaining("500T");
    refusal.isThrownBy(() -> fixture.put("p", "", 1)).withMessage("id: must not be empty");
    refusal
        .isThrownBy(() -> fixture.put("p", "ø".repeat(513), 1))
        .withMessageContaining("1024 bytes");
    refusal.isThrownBy(() -> fixture.put("p", "a\nb", 1)).withMessageContaining("control");
    refusal.isThrownBy(() -> fixture.delete("p", "\ud83d")).withMessageContaining("Unicode");
    refusal
        .isThrownBy(() -> fixture.put("p", "a", 1, Duration.ZERO))
        .withMessageStartingWith("ttl:");
    refusal
        .isThrownBy(() -> fixture.ask("p", "a", 1, Duration.ofHours(1)).join())
        .withMessageStartingWith("wait:");
    assertThat(fixture.commits).isZero();
  }
}
