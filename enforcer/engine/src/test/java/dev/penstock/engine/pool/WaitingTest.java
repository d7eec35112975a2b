package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.LedgerFixture.policy;
import static dev.penstock.engine.pool.LedgerFixture.pool;
import static dev.penstock.engine.pool.LedgerFixture.status;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WaitingTest {
  private static final Duration WAIT = Duration.ofSeconds(30);

  private final LedgerFixture fixture =
      LedgerFixture.of(
          "name: all, pool: {maxSize: 1000, resumeAt: 100%}",
          "name: p, pool: {within: all, maxSize: 100, resumeAt: 100%}",
          "name: gate, pool: {within: all, maxItems: 2}");

  @Test
  void roomGoesToWaitersInArrivalOrder() {
    fixture.put("p", "first", 100);
    var waiters =
        IntStream.range(0, 5).mapToObj(i -> fixture.ask("p", "w" + i, 100, WAIT)).toList();

    fixture.delete("p", "first");
    for (int i = 0; i < 5; i++) {
      assertThat(status(waiters.get(i))).isEqualTo(201);
      assertThat(waiters.subList(i + 1, 5)).noneMatch(waiter -> waiter.isDone());
      fixture.delete("p", "w" + i);
    }
  }

  @Test
  void smallHoldsDoNotStarveALargeOneButOtherPoolsGoOn() {
    fixture.put("p", "a", 60);
    var large = fixture.ask("p", "large", 90, WAIT);
    var small = fixture.ask("p", "small", 10, WAIT);

    assertThat(small).isNotDone();
    assertThat(fixture.put("p", "impatient", 1)).isEqualTo(503);
    assertThat(fixture.put("gate", "sibling", 1)).isEqualTo(201);
    assertThat(fixture.put("p", "a", 61)).isEqualTo(200);

    fixture.delete("p", "a");
    assertThat(status(large)).isEqualTo(201);
    assertThat(status(small)).isEqualTo(201);
  }

  @Test
  void aWaiterThatTimesOutOrLeavesGetsNothingAndMakesWay() {
    fixture.put("p", "a", 60);
    var timesOut = fixture.ask("p", "times-out", 90, WAIT);
    var leaves = fixture.ask("p", "leaves", 90, WAIT.multipliedBy(2));
    var small = fixture.ask("p", "small", 10, WAIT.multipliedBy(2));

    fixture.clock.advance(WAIT.minusNanos(1));
    assertThat(timesOut).isNotDone();
    fixture.clock.advance(Duration.ofNanos(1));
    assertThat(status(timesOut)).isEqualTo(503);
    assertThat(small).isNotDone();

    leaves.cancel(false);
    assertThat(status(small)).isEqualTo(201);
    fixture.delete("p", "a");
    assertThat(fixture.usage("p")).isEqualTo(new Usage(false, 1, 10));
  }

  @Test
  void aCallThatIsRepeatedWhileItWaitsCountsOnce() {
    fixture.put("p", "a", 100);
    var first = fixture.ask("p", "b", 100, WAIT);
    var repeated = fixture.ask("p", "b", 100, WAIT);

    fixture.delete("p", "a");

    assertThat(status(first)).isEqualTo(201);
    assertThat(status(repeated)).isEqualTo(200);
  }

  @Test
  void aHoldThatCanNeverFitDoesNotWait() {
    assertThat(status(fixture.ask("p", "a", 101, WAIT))).isEqualTo(422);
  }

  @Test
  void aReaderWaitsUntilThePoolIsOpenOrItsPatienceEnds() {
    fixture.fill("gate", 2, 1);
    var brief = fixture.ledger.call(new PoolCall.Get(pool("gate"), Duration.ofSeconds(1)));
    var patient = fixture.ledger.call(new PoolCall.Get(pool("gate"), WAIT));

    fixture.clock.advance(Duration.ofSeconds(1));
    assertThat(brief).isCompletedWithValue(new Usage(true, 2, 2));
    assertThat(patient).isNotDone();

    fixture.removeFromOutside("gate", "0");
    assertThat(patient).isCompletedWithValue(new Usage(false, 1, 1));
  }

  @Test
  void anExpiryOrAnEditWakesWaiters() {
    fixture.put("p", "a", 100, Duration.ofSeconds(5));
    var afterExpiry = fixture.ask("p", "b", 100, WAIT);
    var afterEdit = fixture.ask("p", "c", 100, WAIT);
    var afterDeletion = fixture.ask("p", "d", 100, WAIT);

    fixture.clock.advance(Duration.ofSeconds(5));
    assertThat(status(afterExpiry)).isEqualTo(201);
    fixture.apply(policy("", "name: p, pool: {maxSize: 200}"));
    assertThat(status(afterEdit)).isEqualTo(201);
    fixture.apply();
    assertThat(status(afterDeletion)).isEqualTo(404);
  }

  @Test
  void theLineIsBounded() {
    fixture.put("p", "a", 100);
    for (int i = 0; i < CallQueue.MAX_WAITING; i++) {
      assertThat(fixture.ask("p", "w" + i, 1, WAIT).isDone()).isFalse();
    }

    assertThat(status(fixture.ask("p", "one-more", 1, WAIT))).isEqualTo(503);
  }
}
