package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.LedgerFixture.pool;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import dev.penstock.testkit.Project;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The known answers of DaSSCo's asset pipeline, under the example's policy. */
class AssetPipelineTest {
  private static final long MB = 1_000_000;

  private final LedgerFixture fixture =
      new LedgerFixture(LedgerFixture.read(Project.read("examples/asset-pipeline.yaml")));

  @Test
  void aDerivativeEntersWhileOriginalsAreFull() {
    fixture.fill("originals", 20, 1_000 * MB);

    assertThat(fixture.put("originals", "next", 1)).isEqualTo(503);
    assertThat(fixture.put("derivatives", "crop", 500 * MB)).isEqualTo(201);
    assertThat(fixture.usage("storage")).isEqualTo(new Usage(false, 21, 20_500 * MB));
  }

  @Test
  void pausedAt30OriginalsItIsStillPausedAt16AndOpenAt15() {
    fixture.fill("originals", 29, MB);
    assertThat(fixture.usage("originals").paused()).isFalse();
    assertThat(fixture.put("originals", "29", MB)).isEqualTo(201);
    assertThat(fixture.usage("originals").paused()).isTrue();

    for (int i = 29; i >= 16; i--) {
      fixture.delete("originals", Integer.toString(i));
    }
    assertThat(fixture.usage("originals")).isEqualTo(new Usage(true, 16, 16 * MB));
    assertThat(fixture.put("originals", "next", MB)).isEqualTo(503);

    fixture.delete("originals", "15");
    assertThat(fixture.usage("originals")).isEqualTo(new Usage(false, 15, 15 * MB));
    assertThat(fixture.put("originals", "next", MB)).isEqualTo(201);
    assertThat(fixture.pauses)
        .extracting(PauseChange::message)
        .containsExactly(
            "The pool pipeline/originals has paused (items: 30 of 30; size: 30000000 of 20000000000).",
            "The pool pipeline/originals has resumed (items: 15 of 30; size: 15000000 of 20000000000).");
  }

  @Test
  void twelveSyncAtOnceAndPauseNothingElse() {
    fixture.fill("syncing", 12, 0);

    assertThat(fixture.put("syncing", "next", 0)).isEqualTo(503);
    assertThat(PoolState.pausedAmong(fixture.states)).containsExactly(pool("syncing"));
  }

  @Test
  void assetsFromOutsideUseTheBufferAndThenPauseEverything() {
    fixture.fill("originals", 1, 1_000 * MB);
    assertThat(fixture.force("storage", "outside-1", 59_000 * MB)).isEqualTo(201);
    assertThat(fixture.usage("storage").paused()).isFalse();
    assertThat(fixture.put("derivatives", "crop", 1)).isEqualTo(503);

    assertThat(fixture.force("storage", "outside-2", 1)).isEqualTo(201);
    assertThat(PoolState.pausedAmong(fixture.states))
        .containsExactlyInAnyOrder(pool("storage"), pool("originals"), pool("derivatives"));

    fixture.delete("storage", "outside-2");
    assertThat(PoolState.pausedAmong(fixture.states)).isEmpty();
  }

  @Test
  void aRepeatedCallCountsOnce() {
    assertThat(fixture.put("originals", "a", 612 * MB)).isEqualTo(201);
    assertThat(fixture.put("originals", "a", 612 * MB)).isEqualTo(200);

    assertThat(fixture.usage("storage")).isEqualTo(new Usage(false, 1, 612 * MB));
  }

  @Test
  void usageNeverGoesBelowZero() {
    fixture.put("originals", "a", MB);

    assertThat(fixture.delete("originals", "a")).isEqualTo(204);
    assertThat(fixture.delete("originals", "a")).isEqualTo(204);
    assertThat(fixture.delete("originals", "never-was")).isEqualTo(204);
    assertThat(fixture.usage("storage")).isEqualTo(new Usage(false, 0, 0));
  }

  @Test
  void aServiceThatDiesLeavesNoDrift() {
    fixture.put("originals", "abandoned", MB, Duration.ofHours(24));

    fixture.clock.advance(Duration.ofHours(24));

    assertThat(fixture.stored).isEmpty();
    assertThat(fixture.usage("storage")).isEqualTo(new Usage(false, 0, 0));
  }

  @Test
  void theGateWeighsTheAssetThatAsksToEnter() {
    fixture.fill("originals", 1, 9_000 * MB);

    assertThat(fixture.put("originals", "large", 11_000 * MB + 1)).isEqualTo(503);
    assertThat(fixture.put("originals", "huge", 20_000 * MB + 1)).isEqualTo(422);
    assertThat(fixture.put("originals", "exact", 11_000 * MB)).isEqualTo(201);
  }
}
