package dev.penstock.engine.pool;

import static dev.penstock.engine.pool.LedgerFixture.START;
import static dev.penstock.engine.pool.LedgerFixture.pool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.engine.pool.PoolWire.AnswerMessage;
import dev.penstock.engine.pool.PoolWire.CallMessage;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class PoolWireTest {
  @Test
  void everyCallAndAnswerComesBackAsItWent() {
    for (PoolCall call :
        List.of(
            new PoolCall.Put(pool("p"), "Æ/標本 \"🦋\"", 7, Duration.ofDays(1), true, Duration.ZERO),
            new PoolCall.Put(pool("p"), "a", 0, null, false, Duration.ofSeconds(30)),
            new PoolCall.Delete(pool("p"), "a"),
            new PoolCall.Get(pool("p"), Duration.ofMillis(1)))) {
      var request = new CallMessage(call, START);
      assertThat(CallMessage.decode(request.encode())).isEqualTo(request);
    }
    for (PoolAnswer answer :
        Arrays.asList(
            new PoolAnswer.Held(true, List.of(pool("p"))),
            new PoolAnswer.Released(),
            new PoolAnswer.Usage(true, 1, 2),
            new PoolAnswer.Refused(PoolAnswer.Cause.NEVER_FITS, "why", List.of(pool("p"))),
            null)) {
      var reply = new AnswerMessage(answer, START);
      assertThat(AnswerMessage.decode(reply.encode())).isEqualTo(reply);
    }
  }

  @Test
  void anotherVersionIsNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CallMessage.decode("{\"version\": 2}".getBytes(UTF_8)))
        .withMessageStartingWith("version:");
  }
}
