package dev.penstock.sidecar.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RequestIdsTest {
  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  private final RequestIds ids = new RequestIds(clock, 100);

  @Test
  void everyBitOfAnIdVaries() {
    List<BigInteger> numbers = open(1000).stream().map(id -> new BigInteger(id, 16)).toList();

    assertThat(numbers).doesNotHaveDuplicates();
    for (int bit = 0; bit < 128; bit++) {
      int at = bit;
      assertThat(numbers.stream().filter(n -> n.testBit(at)).count()).isBetween(350L, 650L);
    }
  }

  @Test
  void aFloodDropsTheOldestEndedIdsAndNoRunningOne() {
    String running = ids.open(null);
    List<String> flood = open(1000);
    flood.forEach(ids::end);

    assertThat(flood).filteredOn(id -> ids.find(id) != null).isEqualTo(flood.subList(900, 1000));
    assertThat(ids.droppedEarly()).isEqualTo(900);

    clock.advance(Duration.ofDays(1));
    assertThat(flood).allMatch(id -> ids.find(id) == null);
    assertThat(ids.find(running)).isNotNull();
  }

  private List<String> open(int count) {
    return Stream.generate(() -> ids.open(null)).limit(count).toList();
  }
}
