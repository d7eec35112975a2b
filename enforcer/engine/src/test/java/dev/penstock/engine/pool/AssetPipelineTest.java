package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.Rig.pool;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import dev.penstock.testkit.Project;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The known answers of DaSSCo's asset pipeline, under the example's policy. */
class AssetPipelineTest {
  private static final long MB = 1_000_000;

  private final Rig rig = new Rig(Rig.read(Project.read("examples/asset-pipeline.yaml")));

  @Test
  void aDerivativeEntersWhileOriginalsAreFull() {
    rig.fill("originals", 20, 1_000 * MB);

    assertThat(rig.put("originals", "next", 1)).isEqualTo(503);
    assertThat(rig.put("derivatives", "crop", 500 * MB)).isEqualTo(201);
    assertThat(rig.usage("storage")).isEqualTo(new Usage(false, 21, 20_500 * MB));
  }

  @Test
  void pausedAt30OriginalsItIsStillPausedAt16AndOpenAt15() {
    rig.fill("originals", 29, MB);
    assertThat(rig.usage("originals").paused()).isFalse();
    assertThat(rig.put("originals", "29", MB)).isEqualTo(201);
    assertThat(rig.usage("originals").paused()).isTrue();

    for (int i = 29; i >= 16; i--) {
      rig.delete("originals", Integer.toString(i));
    }
    assertThat(rig.usage("originals")).isEqualTo(new Usage(true, 16, 16 * MB));
    assertThat(rig.put("originals", "next", MB)).isEqualTo(503);

    rig.delete("originals", "15");
    assertThat(rig.usage("originals")).isEqualTo(new Usage(false, 15, 15 * MB));
    assertThat(rig.put("originals", "next", MB)).isEqualTo(201);
    assertThat(rig.pauses)
        .extracting(PauseChange::message)
        .containsExactly(
            "The pool pipeline/originals has paused (items: 30 of 30; size: 30000000 of 20000000000).",
            "The pool pipeline/originals has resumed (items: 15 of 30; size: 15000000 of 20000000000).");
  }

  @Test
  void twelveSyncAtOnceAndPauseNothingElse() {
    rig.fill("syncing", 12, 0);

    assertThat(rig.put("syncing", "next", 0)).isEqualTo(503);
    assertThat(PoolState.pausedAmong(rig.states)).containsExactly(pool("syncing"));
  }

  @Test
  void assetsFromOutsideUseTheBufferAndThenPauseEverything() {
    rig.fill("originals", 1, 1_000 * MB);
    assertThat(rig.force("storage", "outside-1", 59_000 * MB)).isEqualTo(201);
    assertThat(rig.usage("storage").paused()).isFalse();
    assertThat(rig.put("derivatives", "crop", 1)).isEqualTo(503);

    assertThat(rig.force("storage", "outside-2", 1)).isEqualTo(201);
    assertThat(PoolState.pausedAmong(rig.states))
        .containsExactlyInAnyOrder(pool("storage"), pool("originals"), pool("derivatives"));

    rig.delete("storage", "outside-2");
    assertThat(PoolState.pausedAmong(rig.states)).isEmpty();
  }

  @Test
  void aRepeatedCallCountsOnce() {
    assertThat(rig.put("originals", "a", 612 * MB)).isEqualTo(201);
    assertThat(rig.put("originals", "a", 612 * MB)).isEqualTo(200);

    assertThat(rig.usage("storage")).isEqualTo(new Usage(false, 1, 612 * MB));
  }

  @Test
  void usageNeverGoesBelowZero() {
    rig.put("originals", "a", MB);

    assertThat(rig.delete("originals", "a")).isEqualTo(204);
    assertThat(rig.delete("originals", "a")).isEqualTo(204);
    assertThat(rig.delete("originals", "never-was")).isEqualTo(204);
    assertThat(rig.usage("storage")).isEqualTo(new Usage(false, 0, 0));
  }

  @Test
  void aServiceThatDiesLeavesNoDrift() {
    rig.put("originals", "abandoned", MB, Duration.ofHours(24));

    rig.clock.advance(Duration.ofHours(24));

    assertThat(rig.stored).isEmpty();
    assertThat(rig.usage("storage")).isEqualTo(new Usage(false, 0, 0));
  }

  @Test
  void theGateWeighsTheAssetThatAsksToEnter() {
    rig.fill("originals", 1, 9_000 * MB);

    assertThat(rig.put("originals", "large", 11_000 * MB + 1)).isEqualTo(503);
    assertThat(rig.put("originals", "huge", 20_000 * MB + 1)).isEqualTo(422);
    assertThat(rig.put("originals", "exact", 11_000 * MB)).isEqualTo(201);
  }
}
