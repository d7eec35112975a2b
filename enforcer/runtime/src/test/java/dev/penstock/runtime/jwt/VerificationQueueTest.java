package dev.penstock.runtime.jwt;

import static dev.penstock.runtime.jwt.TestIssuer.NOW;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.address.IpAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Floods in simulated time. A verification takes 400 µs, so 25 a millisecond need ten cores. */
class VerificationQueueTest {
  private static final long COST_NANOS = 400_000;
  private static final int JOB_BYTES = 1000;

  private final SimulatedClock clock = new SimulatedClock(NOW);
  private final Queue<Runnable> thread = new ArrayDeque<>();
  private final VerificationQueue queue = new VerificationQueue(clock, thread::add);
  private final List<Token> tokens = new ArrayList<>();

  private final class Token implements VerificationQueue.Job {
    final boolean forged;
    final long sentNanos = clock.nanos();
    long waitedNanos = -1;
    boolean verified;

    Token(boolean forged) {
      this.forged = forged;
    }

    @Override
    public int bytes() {
      return JOB_BYTES;
    }

    @Override
    public boolean run() {
      drop();
      verified = true;
      clock.advanceTo(clock.nanos() + COST_NANOS);
      return forged;
    }

    @Override
    public void drop() {
      assertThat(waitedNanos).as("ended twice").isNegative();
      waitedNanos = clock.nanos() - sentNanos;
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 500})
  void aFloodDelaysNoOtherClientAndTakesATenthOfTheTime(int addresses) {
    List<Token> good = new ArrayList<>();
    for (int millis = 0; clock.nanos() < 8_000_000_000L; millis++) {
      for (int i = 0; i < 25; i++) {
        send(tokens.size() % addresses, true);
      }
      if (millis % 100 == 99) {
        good.add(send(10_000 + millis, false));
      }
      pass(1);
    }
    assertThat(tokens.stream().filter(token -> token.waitedNanos < 0).count())
        .isLessThanOrEqualTo(VerificationQueue.MAX_BYTES / JOB_BYTES);
    assertThat(tokens.stream().filter(token -> token.forged && token.verified).count() * COST_NANOS)
        .isLessThan(clock.nanos() / 10 + 110_000_000);
    assertThat(good).allMatch(token -> token.verified && token.waitedNanos <= 2 * COST_NANOS);

    pass(2100);
    assertThat(tokens.stream().filter(token -> token.waitedNanos < 0)).isEmpty();
  }

  @Test
  void goodTokensTakeHalfOfTheTimeAndAFullQueueDropsFromTheLongestLane() {
    while (clock.nanos() < 10_000_000_000L) {
      IntStream.range(0, 25).forEach(_ -> send(1, false));
      pass(1);
    }
    assertThat(tokens.stream().filter(token -> token.verified).count() * COST_NANOS)
        .isBetween(clock.nanos() / 2, clock.nanos() / 2 + 1_010_000_000);

    IntStream.range(0, 2000).forEach(_ -> send(1, false));
    Token other = send(2, false);
    pass(3);
    assertThat(other.verified).isTrue();
  }

  @Test
  void closingEndsEveryWait() {
    Token waiting = send(1, false);
    queue.close();
    assertThat(List.of(waiting, send(1, false)))
        .allMatch(token -> token.waitedNanos == 0 && !token.verified);
  }

  private Token send(int client, boolean forged) {
    var token = new Token(forged);
    tokens.add(token);
    queue.add(IpAddress.parse("10.0." + client / 256 + "." + client % 256), token);
    return token;
  }

  private void pass(int millis) {
    for (int i = 0; i < millis; i++) {
      while (!thread.isEmpty()) {
        thread.remove().run();
      }
      clock.advance(Duration.ofMillis(1));
    }
  }
}
