package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.Rig.NO_WAIT;
import static dev.penstock.engine.pool.Rig.policy;
import static dev.penstock.engine.pool.Rig.pool;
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
    Rig rig = Rig.of(HUNDRED);
    rig.put("p", "a", 50);
    assertThat(rig.put("p", "large", 51)).isEqualTo(503);
    assertThat(rig.put("p", "b", 1)).isEqualTo(201);

    assertThat(rig.ask("p", "large", 51, NO_WAIT).join())
        .isEqualTo(
            new Refused(
                Cause.NO_ROOM,
                "The pool pipeline/p has no room for a hold of size 51 (items: 2; size: 51 of 100).",
                List.of(pool("p"))));
    assertThat(rig.put("p", "c", 1)).isEqualTo(503);
    assertThat(rig.storedPaused).containsExactly(pool("p"));
  }

  @Test
  void aHoldThatCanNeverFitPausesNothing() {
    Rig rig = Rig.of(HUNDRED, "name: inner, pool: {within: p, maxSize: 20}");
    rig.put("p", "a", 90);

    assertThat(rig.put("inner", "b", 21)).isEqualTo(422);
    assertThat(rig.put("p", "a", 101)).isEqualTo(422);
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 1, 90));
    assertThat(Rig.of("name: p, pool: {maxItems: 0}").put("p", "a", 0)).isEqualTo(422);
  }

  @Test
  void resumingTakesBothItemsAndSize() {
    Rig rig = Rig.of("name: p, pool: {maxItems: 4, maxSize: 100}");
    rig.fill("p", 3, 1);
    rig.put("p", "large", 60);

    rig.delete("p", "0");
    rig.delete("p", "1");
    assertThat(rig.usage("p").paused()).isTrue();
    rig.put("p", "large", 49);
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 2, 50));
  }

  @Test
  void aPausedPoolLetsItsHoldsChangeWithinItsMaximum() {
    Rig rig = Rig.of("name: p, pool: {maxItems: 2, maxSize: 100}");
    rig.fill("p", 2, 10);

    assertThat(rig.put("p", "0", 90)).isEqualTo(200);
    assertThat(rig.put("p", "0", 91)).isEqualTo(503);
    assertThat(rig.force("p", "0", 500)).isEqualTo(200);
    assertThat(rig.put("p", "0", 500)).isEqualTo(200);
    assertThat(rig.put("p", "0", 499)).isEqualTo(200);
  }

  @Test
  void aRefusalFromAboveCountsNowhere() {
    Rig rig = Rig.of(HUNDRED, INNER);
    rig.put("p", "a", 40);

    assertThat(rig.put("inner", "a", 61)).isEqualTo(503);
    assertThat(rig.usage("inner")).isEqualTo(new Usage(false, 0, 0));
    assertThat(rig.put("inner", "a", 60)).isEqualTo(201);
    assertThat(rig.usage("inner")).isEqualTo(new Usage(true, 1, 60));
  }

  @Test
  void aTtlIsReplacedByEachPutAndOutlivesARestart() {
    Rig rig = Rig.of(HUNDRED);
    rig.put("p", "renewed", 1, Duration.ofMinutes(10));
    rig.put("p", "kept", 2, Duration.ofMinutes(10));
    rig.clock.advance(Duration.ofMinutes(9));
    rig.put("p", "renewed", 1, Duration.ofMinutes(10));
    rig.put("p", "kept", 2);
    rig.restart();

    rig.clock.advance(Duration.ofMinutes(10).minusNanos(1));
    assertThat(rig.stored).hasSize(2);
    rig.clock.advance(Duration.ofNanos(1));
    assertThat(rig.stored.keySet()).containsExactly(new HoldId(pool("p"), "kept"));
  }

  @Test
  void aDryRunAcceptsEveryHoldAndShowsCallersNothing() {
    Rig rig = Rig.of("mode: DryRun, " + HUNDRED, INNER);
    rig.put("p", "a", 100);

    assertThat(rig.ask("inner", "b", 1, NO_WAIT).join())
        .isEqualTo(new Held(true, List.of(pool("p"))));
    assertThat(rig.put("p", "huge", 1_000)).isEqualTo(201);
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 3, 1_101));
    assertThat(PoolState.pausedAmong(rig.states)).containsExactly(pool("p"));
    assertThat(rig.pauses.get(0).message()).contains("would have paused");

    rig.apply(policy("", HUNDRED, INNER));
    assertThat(rig.put("inner", "c", 0)).isEqualTo(503);
  }

  @Test
  void anEnforcedPoolStillBindsADryRunWithinIt() {
    Rig rig = Rig.of(HUNDRED, "mode: DryRun, " + INNER);
    rig.fill("inner", 5, 20);

    assertThat(rig.put("inner", "next", 1)).isEqualTo(503);
  }

  @Test
  void anExpiredPolicyStopsRefusingAndGoesOnCounting() {
    Rig rig = new Rig(policy("expiresAt: '2027-01-02T01:00:00Z',", HUNDRED));
    rig.put("p", "a", 100);

    rig.clock.advance(Duration.ofHours(1));

    assertThat(PoolState.pausedAmong(rig.states)).isEmpty();
    assertThat(rig.put("p", "b", 1_000)).isEqualTo(201);
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 2, 1_100));
  }

  @Test
  void holdsAndThePauseReturnWithTheirPolicy() {
    Rig rig = Rig.of(HUNDRED);
    rig.fill("p", 5, 20);

    rig.apply();
    rig.restart();
    assertThat(rig.put("p", "next", 1)).isEqualTo(404);
    assertThat(rig.delete("p", "never-was")).isEqualTo(404);
    assertThat(rig.delete("p", "0")).isEqualTo(204);

    rig.apply(policy("", HUNDRED));
    assertThat(rig.usage("p")).isEqualTo(new Usage(true, 4, 80));
  }

  @Test
  void anEditRecountsAndPausesOrResumes() {
    Rig rig = Rig.of(HUNDRED, "name: inner, pool: {maxItems: 4}");
    rig.put("inner", "a", 100);

    rig.apply(policy("", HUNDRED, INNER));
    assertThat(rig.usage("p")).isEqualTo(new Usage(true, 1, 100));
    rig.apply(policy("", "name: p, pool: {maxSize: 199}", INNER));
    assertThat(rig.usage("p").paused()).isTrue();
    rig.apply(policy("", "name: p, pool: {maxSize: 200}", INNER));
    assertThat(rig.usage("p").paused()).isFalse();
  }

  @Test
  void aNamespaceHasAtMostTenThousandHoldsWhoseSumDoesNotOverflow() {
    Rig rig = Rig.of("name: p, pool: {maxItems: 1M}");
    rig.fill("p", 10_000, Hold.MAX_SIZE);

    assertThat(rig.force("p", "next", 0)).isEqualTo(503);
    assertThat(rig.put("p", "0", Hold.MAX_SIZE)).isEqualTo(200);
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 10_000, 5_000_000_000_000_000_000L));
  }

  @Test
  void badInputNamesItsCause() {
    Rig rig = Rig.of(HUNDRED);
    var refusal = assertThatIllegalArgumentException();

    refusal.isThrownBy(() -> rig.put("p", "a", -1)).withMessageStartingWith("size:");
    refusal.isThrownBy(() -> rig.force("p", "a", Long.MAX_VALUE)).withMessageContaining("500T");
    refusal.isThrownBy(() -> rig.put("p", "", 1)).withMessage("id: must not be empty");
    refusal.isThrownBy(() -> rig.put("p", "ø".repeat(513), 1)).withMessageContaining("1024 bytes");
    refusal.isThrownBy(() -> rig.put("p", "a\nb", 1)).withMessageContaining("control");
    refusal.isThrownBy(() -> rig.delete("p", "\ud83d")).withMessageContaining("Unicode");
    refusal.isThrownBy(() -> rig.put("p", "a", 1, Duration.ZERO)).withMessageStartingWith("ttl:");
    refusal
        .isThrownBy(() -> rig.ask("p", "a", 1, Duration.ofHours(1)).join())
        .withMessageStartingWith("wait:");
    assertThat(rig.commits).isZero();
  }
}
