package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.Rig.policy;
import static dev.penstock.engine.pool.Rig.pool;
import static dev.penstock.engine.pool.Rig.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WaitingTest {
  private static final Duration WAIT = Duration.ofSeconds(30);

  private final Rig rig =
      Rig.of(
          "name: all, pool: {maxSize: 1000, resumeAt: 100%}",
          "name: p, pool: {within: all, maxSize: 100, resumeAt: 100%}",
          "name: gate, pool: {within: all, maxItems: 2}");

  @Test
  void roomGoesToWaitersInArrivalOrder() {
    rig.put("p", "first", 100);
    var waiters = IntStream.range(0, 5).mapToObj(i -> rig.ask("p", "w" + i, 100, WAIT)).toList();

    rig.delete("p", "first");
    for (int i = 0; i < 5; i++) {
      assertThat(status(waiters.get(i))).isEqualTo(201);
      assertThat(waiters.subList(i + 1, 5)).noneMatch(waiter -> waiter.isDone());
      rig.delete("p", "w" + i);
    }
  }

  @Test
  void smallHoldsDoNotStarveALargeOneButOtherPoolsGoOn() {
    rig.put("p", "a", 60);
    var large = rig.ask("p", "large", 90, WAIT);
    var small = rig.ask("p", "small", 10, WAIT);

    assertThat(small).isNotDone();
    assertThat(rig.put("p", "impatient", 1)).isEqualTo(503);
    assertThat(rig.put("gate", "sibling", 1)).isEqualTo(201);
    assertThat(rig.put("p", "a", 61)).isEqualTo(200);

    rig.delete("p", "a");
    assertThat(status(large)).isEqualTo(201);
    assertThat(status(small)).isEqualTo(201);
  }

  @Test
  void aWaiterThatTimesOutOrLeavesGetsNothingAndMakesWay() {
    rig.put("p", "a", 60);
    var timesOut = rig.ask("p", "times-out", 90, WAIT);
    var leaves = rig.ask("p", "leaves", 90, WAIT.multipliedBy(2));
    var small = rig.ask("p", "small", 10, WAIT.multipliedBy(2));

    rig.clock.advance(WAIT.minusNanos(1));
    assertThat(timesOut).isNotDone();
    rig.clock.advance(Duration.ofNanos(1));
    assertThat(status(timesOut)).isEqualTo(503);
    assertThat(small).isNotDone();

    leaves.cancel(false);
    assertThat(status(small)).isEqualTo(201);
    rig.delete("p", "a");
    assertThat(rig.usage("p")).isEqualTo(new Usage(false, 1, 10));
  }

  @Test
  void aCallThatIsRepeatedWhileItWaitsCountsOnce() {
    rig.put("p", "a", 100);
    var first = rig.ask("p", "b", 100, WAIT);
    var repeated = rig.ask("p", "b", 100, WAIT);

    rig.delete("p", "a");

    assertThat(status(first)).isEqualTo(201);
    assertThat(status(repeated)).isEqualTo(200);
  }

  @Test
  void aHoldThatCanNeverFitDoesNotWait() {
    assertThat(status(rig.ask("p", "a", 101, WAIT))).isEqualTo(422);
  }

  @Test
  void aReaderWaitsUntilThePoolIsOpenOrItsPatienceEnds() {
    rig.fill("gate", 2, 1);
    var brief = rig.ledger.call(new PoolCall.Get(pool("gate"), Duration.ofSeconds(1)));
    var patient = rig.ledger.call(new PoolCall.Get(pool("gate"), WAIT));

    rig.clock.advance(Duration.ofSeconds(1));
    assertThat(brief).isCompletedWithValue(new Usage(true, 2, 2));
    assertThat(patient).isNotDone();

    rig.removeFromOutside("gate", "0");
    assertThat(patient).isCompletedWithValue(new Usage(false, 1, 1));
  }

  @Test
  void anExpiryOrAnEditWakesWaiters() {
    rig.put("p", "a", 100, Duration.ofSeconds(5));
    var afterExpiry = rig.ask("p", "b", 100, WAIT);
    var afterEdit = rig.ask("p", "c", 100, WAIT);
    var afterDeletion = rig.ask("p", "d", 100, WAIT);

    rig.clock.advance(Duration.ofSeconds(5));
    assertThat(status(afterExpiry)).isEqualTo(201);
    rig.apply(policy("", "name: p, pool: {maxSize: 200}"));
    assertThat(status(afterEdit)).isEqualTo(201);
    rig.apply();
    assertThat(status(afterDeletion)).isEqualTo(404);
  }

  @Test
  void theLineIsBounded() {
    rig.put("p", "a", 100);
    for (int i = 0; i < CallQueue.MAX_WAITING; i++) {
      assertThat(rig.ask("p", "w" + i, 1, WAIT).isDone()).isFalse();
    }

    assertThat(status(rig.ask("p", "one-more", 1, WAIT))).isEqualTo(503);
  }
}
