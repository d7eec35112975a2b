package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two pods, each asked for four times the limit that they share, while their store fails. */
class StoreOutageTest {
  private static final int PER_SECOND = 10;
  private static final int BURST = 20;
  private static final int TICK_MILLIS = 25;

  private final SimulatedClock clock = new SimulatedClock(EngineFixture.START);
  private final MemoryStore first = new MemoryStore(clock);
  private final MemoryStore second = first.anotherConnection();
  private final List<EngineFixture> pods = Stream.of(first, second).map(this::podOf).toList();
  private final List<EngineFixture.Call> calls = new ArrayList<>();
  private final Random random = new Random(12);
  private int edits;

  private EngineFixture podOf(MemoryStore store) {
    EngineFixture pod = new EngineFixture(clock, limit());
    pod.engine.setPods(policy -> 2);
    pod.engine.useStore(store);
    return pod;
  }

  private String limit() {
    return "name: api, key: [{header: X-Tenant}], rate: {scope: Cluster, perKey: {limit: %d, per: 100s, burst: %d}}"
        .formatted(100 * PER_SECOND - edits % 2, BURST);
  }

  private void edit() {
    edits++;
    pods.forEach(pod -> pod.apply(limit()));
  }

  private void load(int millis) {
    for (int tick = 0; tick < millis / TICK_MILLIS; tick++) {
      int early = random.nextInt(2);
      calls.add(pods.get(early).send(tenant("acme"), Duration.ZERO));
      calls.add(pods.get(1 - early).send(tenant("acme"), Duration.ZERO));
      clock.advance(Duration.ofMillis(TICK_MILLIS));
    }
  }

  /** The most by which admissions outran the refill, over every stretch of time. */
  private double worstExcess() {
    double excess = 0;
    double worst = 0;
    long last = 0;
    for (long at :
        calls.stream()
            .filter(EngineFixture.Call::admitted)
            .map(c -> c.decidedAt)
            .sorted()
            .toList()) {
      excess = Math.max(0, excess - PER_SECOND * (at - last) / 1e9) + 1;
      worst = Math.max(worst, excess);
      last = at;
    }
    return worst;
  }

  private double shareOfLimitAdmitted() {
    return calls.stream().filter(EngineFixture.Call::admitted).count()
        / (BURST + PER_SECOND * clock.nanos() / 1e9);
  }

  @ParameterizedTest
  @CsvSource({
    "100, 0, false", "100, 0, true", "100, 100, true",
    "1000, 0, true", "1000, 500, false", "1000, 500, true",
    "20000, 0, false", "20000, 500, false", "20000, 500, true"
  })
  void neitherAnUnevenReturnNorLostDataHandsOutAFreshBurst(
      int outageMillis, int laterMillis, boolean dataLost) {
    load(5000);
    edit();
    first.disconnect();
    second.disconnect();
    load(outageMillis);
    if (dataLost) {
      first.loseAllData();
    }
    edit();
    first.reconnect();
    load(laterMillis);
    second.reconnect();
    load(20_000);

    double latecomersRefill = PER_SECOND / 2.0 * laterMillis / 1000;
    // What a pod remembers lacks what the other took since it last asked, up to 200 ms ago.
    double forgotten = dataLost ? PER_SECOND * 0.2 : 0;
    assertThat(worstExcess()).isLessThanOrEqualTo(BURST + latecomersRefill + forgotten);
    assertThat(shareOfLimitAdmitted()).isGreaterThan(0.97);
  }

  @Test
  void aPodThatIsCutOffAloneAddsNoMoreThanItsEvenShare() {
    load(5000);
    second.disconnect();
    load(10_000);
    second.reconnect();
    load(5000);

    assertThat(worstExcess()).isBetween(1.0 * BURST, BURST + 10 * PER_SECOND / 2.0);
  }
}
