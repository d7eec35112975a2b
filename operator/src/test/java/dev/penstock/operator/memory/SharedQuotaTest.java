package dev.penstock.operator.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedQuotaTest {
  private final SharedQuota quota = new SharedQuota(34_000);

  @Test
  void severalNamespacesCanBeFullAtOnce() {
    assertThat(Stream.of("a", "b", "c").map(this::fill)).containsOnly(10_000);
  }

  @Test
  void thoseThatGrowWithoutEndStayWithinItAndLeaveSome() {
    assertThat(Stream.of("a", "b", "c", "d", "e").mapToInt(this::fill).sum()).isLessThan(34_000);
    assertThat(fill("small")).isGreaterThan(100);
  }

  private int fill(String namespace) {
    int taken = 0;
    for (; taken < 10_000 && quota.hasCapacityFor(namespace); taken++) {
      quota.add(namespace, 1);
    }
    return taken;
  }
}
