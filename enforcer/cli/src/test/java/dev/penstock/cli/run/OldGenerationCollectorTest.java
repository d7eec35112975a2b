package dev.penstock.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class OldGenerationCollectorTest {
  // In MiB.
  private long live = 10;
  private long garbage;
  private int collections;

  private final OldGenerationCollector collector =
      new OldGenerationCollector(
          () -> (live + garbage) << 20,
          () -> {
            garbage = 0;
            collections++;
          });

  @Test
  void theYoungGenerationsUpsAndDownsCostNoPause() {
    for (int i = 0; i < 100; i++) {
      garbage = i % 5;
      collector.check();
    }
    assertThat(collections).isZero();
  }

  @Test
  void garbageThatGrowsOldNeverPassesTwelveMiB() {
    assertThat(mostGarbageWhileItGrows()).isEqualTo(12);
  }

  @Test
  void aHeapThatGrowsTenfoldIsPausedOnlyAFewTimes() {
    growTo(100);
    assertThat(collections).isEqualTo(4);
  }

  @Test
  void onceTheHeapHasShrunkItIsKeptSmallAgain() {
    growTo(100);
    live = 10;
    assertThat(mostGarbageWhileItGrows()).isLessThanOrEqualTo(13);
  }

  private void growTo(long size) {
    while (live < size) {
      live++;
      collector.check();
    }
  }

  private long mostGarbageWhileItGrows() {
    long most = 0;
    for (int i = 0; i < 200; i++) {
      garbage++;
      collector.check();
      most = Math.max(most, garbage);
    }
    return most;
  }
}
