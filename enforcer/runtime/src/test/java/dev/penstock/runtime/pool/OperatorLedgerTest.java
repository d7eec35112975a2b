package dev.penstock.runtime.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.LimitId;
import dev.penstock.runtime.client.OperatorClient.Answer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class OperatorLedgerTest {
  private static final Instant NOW = Instant.parse("2027-01-02T00:00:00Z");
  private static final PoolCall DELETE = new PoolCall.Delete(new LimitId("pipeline", "p"), "a");

  private final List<PoolWire.CallMessage> requests = new ArrayList<>();
  private final List<CompletableFuture<Answer>> answers = new ArrayList<>();
  private final OperatorLedger ledger =
      new OperatorLedger(
          (json, timeout) -> {
            requests.add(PoolWire.CallMessage.decode(json));
            answers.add(new CompletableFuture<>());
            return answers.get(answers.size() - 1);
          },
          new SimulatedClock(NOW));

  @Test
  void aPodWhoseClockIsBehindLearnsTheOperators() {
    Instant operatorsNow = NOW.plus(Duration.ofHours(1));
    var call = ledger.call(DELETE);

    reply(0, null, operatorsNow);
    reply(1, new PoolAnswer.Released(), operatorsNow);

    assertThat(requests.get(1).arriveBy()).isEqualTo(operatorsNow.plusSeconds(3));
    assertThat(call).isCompletedWithValue(new PoolAnswer.Released());
  }

  @Test
  void aCallIsRepeatedOnlyOnce() {
    var call = ledger.call(DELETE);

    reply(0, null, NOW);
    reply(1, null, NOW);

    assertThat(call).isCompletedWithValue(Refused.unavailable("calls take too long to get there."));
  }

  @Test
  void everyFailureIsARefusalThatNamesIt() {
    var calls = List.of(ledger.call(DELETE), ledger.call(DELETE), ledger.call(DELETE));

    answers.get(0).completeExceptionally(new TimeoutException());
    answers.get(1).complete(new Answer(401, new byte[0]));
    answers.get(2).complete(new Answer(200, new byte[0]));

    assertThat(calls)
        .extracting(call -> ((Refused) call.join()).detail())
        .satisfiesExactly(
            detail -> assertThat(detail).contains("did not answer in time"),
            detail -> assertThat(detail).contains("status 401"),
            detail -> assertThat(detail).contains("unreadable"));
  }

  @Test
  void cancellingACallCancelsTheRequestToTheOperator() {
    ledger.call(DELETE).cancel(false);

    assertThat(answers).singleElement().matches(CompletableFuture::isCancelled);
  }

  private void reply(int call, PoolAnswer answer, Instant at) {
    byte[] body = new PoolWire.AnswerMessage(answer, at).encode();
    answers.get(call).complete(new Answer(200, body));
  }
}
