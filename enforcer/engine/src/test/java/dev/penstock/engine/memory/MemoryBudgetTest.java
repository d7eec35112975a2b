package dev.penstock.engine.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private static final long MIB = 1 << 20;

  private final MemoryBudget whole = new MemoryBudget(80 * MIB);

  @Test
  void theSmallerAHolderIsTheMoreOfTheReserveItMayUse() {
    assertThat(whole.roomFor(0)).isEqualTo(80 * MIB);
    assertThat(whole.roomFor(32 << 10)).isEqualTo(75 * MIB);
    assertThat(whole.roomFor(64 << 10)).isEqualTo(70 * MIB);
    assertThat(whole.roomFor(Long.MAX_VALUE)).isEqualTo(70 * MIB);
  }

  @Test
  void sharesCannotAddUpToMoreThanTheWhole() {
    MemoryBudget keys = whole.share(50 * MIB);
    MemoryBudget waiting = whole.share(50 * MIB);

    assertThat(keys.tryTake(51 * MIB, true)).isFalse();
    assertThat(keys.tryTake(50 * MIB, true)).isTrue();
    assertThat(waiting.tryTake(21 * MIB, false)).isFalse();
    assertThat(waiting.tryTake(31 * MIB, true)).isFalse();
    assertThat(waiting.tryTake(30 * MIB, true)).isTrue();
    keys.add(-50 * MIB);
    assertThat(whole.claimed()).isEqualTo(30 * MIB);
  }
}
