package dev.penstock.runtime.pool;

import dev.penstock.engine.pool.CancellableFutures;
import dev.penstock.engine.pool.Ledger;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.time.Clock;
import dev.penstock.runtime.client.OperatorClient.Answer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The operator's ledger, as a pod reaches it. */
final class OperatorLedger implements LedgerBackend {
  private static final Duration TIME_TO_ARRIVE = Duration.ofSeconds(3);

  /** By then the operator has decided the call or dropped it, and has had time to commit. */
  private static final Duration TIMEOUT = TIME_TO_ARRIVE.plus(Ledger.MAX_LATENESS).plusSeconds(2);

  interface Post {
    CompletableFuture<Answer> send(byte[] json, Duration timeout);
  }

  private final Post post;
  private final Clock clock;

  /** How far the operator's clock is ahead of ours. Errs low, which shortens a call's life. */
  private volatile Duration skew = Duration.ZERO;

  OperatorLedger(Post post, Clock clock) {
    this.post = post;
    this.clock = clock;
  }

  @Override
  public CompletableFuture<PoolAnswer> call(PoolCall call) {
    CompletableFuture<PoolAnswer> result = new CompletableFuture<>();
    send(call, result, /* mayRepeat= */ true);
    return result;
  }

  private void send(PoolCall call, CompletableFuture<PoolAnswer> result, boolean mayRepeat) {
    var request = new PoolWire.CallMessage(call, clock.instant().plus(skew).plus(TIME_TO_ARRIVE));
    CompletableFuture<Answer> sent = post.send(request.encode(), TIMEOUT.plus(call.maxWait()));
    CancellableFutures.cancelWith(result, sent);
    var _ =
        sent.whenComplete(
            (response, failure) -> {
              PoolAnswer answer = failure == null ? read(response) : unreachable(failure);
              if (answer != null) {
                result.complete(answer);
              } else if (mayRepeat) {
                // It was dropped unread, perhaps only because the clocks differ.
                send(call, result, /* mayRepeat= */ false);
              } else {
                result.complete(Refused.unavailable("calls take too long to get there."));
              }
            });
  }

  private @Nullable PoolAnswer read(Answer response) {
    if (response.status() != 200) {
      return Refused.unavailable("the operator answered with status " + response.status() + ".");
    }
    try {
      PoolWire.AnswerMessage reply = PoolWire.AnswerMessage.decode(response.body());
      skew = Duration.between(clock.instant(), reply.sentAt());
      return reply.answer();
    } catch (IllegalArgumentException e) {
      return Refused.unavailable("the operator's answer is unreadable: " + e.getMessage());
    }
  }

  private static PoolAnswer unreachable(Throwable failure) {
    return Refused.unavailable(
        failure instanceof TimeoutException
            ? "the operator did not answer in time."
            : failure.getMessage() + ".");
  }
}
