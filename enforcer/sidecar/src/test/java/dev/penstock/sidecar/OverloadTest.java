package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.penstock.engine.time.Clock;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Thirty simulated seconds of overload, with real bytes, counted where the client gets them. */
class OverloadTest {
  private static final Buffer ZEROS = Buffer.buffer(new byte[10_000_000]);
  private static final long THIRTY_SECONDS = Duration.ofSeconds(30).toNanos();

  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  @Test
  void bytesServedAreTheRefillAndTheBurstAndTheOpenDebt() {
    long rate = 5_000_000;
    running.startWith("{name: reads, budget: {scope: Pod, total: {limit: 5M, per: 1s}}}");
    running.application =
        request ->
            request.response().end(ZEROS.slice(0, Integer.parseInt(request.getParam("bytes"))));
    Random random = new Random(4);
    AtomicLong served = new AtomicLong();

    while (running.clock.nanos() < THIRTY_SECONDS) {
      running.clock.advance(Duration.ofMillis(250));
      int status;
      do {
        int bytes = (int) (1000 * Math.pow(10_000, random.nextDouble()));
        status = download("GET /?bytes=" + bytes, served).join();
      } while (status == 200);
    }
    while (running.status("GET /?bytes=0") == 429) {
      running.clock.advance(Duration.ofMillis(20));
    }

    double debt = rate * (running.clock.nanos() - THIRTY_SECONDS) / 1e9;
    assertThat(served.doubleValue()).isCloseTo(rate * 30 + rate + debt, withinPercentage(2));
  }

  @Test
  void paceHoldsTwoStreamsOfOneKeyToEvenShares() throws InterruptedException {
    PacingClock pauses = new PacingClock();
    running.engineClock = pauses;
    running.startWith(
        "{name: pace, key: [{header: User}], budget: {scope: Pod, whenSpent: Pace,"
            + " perKey: {limit: 1M, per: 1s, burst: 20K}}}");
    running.application = request -> pour(request.response().setChunked(true));
    AtomicLong first = new AtomicLong();
    AtomicLong second = new AtomicLong();
    var _ = download("GET /", first).thenCombine(download("GET /", second), Integer::sum);

    pauses.awaitBoth();
    while (running.clock.nanos() < THIRTY_SECONDS) {
      running.clock.advance(Duration.ofMillis(10));
      pauses.awaitBoth();
    }

    assertThat(running.metric("penstock_cost_total")).isCloseTo(30e6, withinPercentage(2));
    RunningSidecar.eventually(
        () -> {
          assertThat(first.doubleValue()).isCloseTo(15e6, withinPercentage(2));
          assertThat(second.doubleValue()).isCloseTo(15e6, withinPercentage(2));
        });
  }

  private CompletableFuture<Integer> download(String call, AtomicLong received) {
    return RunningSidecar.HTTP
        .sendAsync(
            RunningSidecar.request(running.sidecar.proxyAddresses().get(0), call, "", "User", "a"),
            head ->
                head.statusCode() == 200
                    ? BodyHandlers.ofByteArrayConsumer(
                            part -> part.ifPresent(bytes -> received.addAndGet(bytes.length)))
                        .apply(head)
                    : BodyHandlers.discarding().apply(head))
        .thenApply(response -> response.statusCode());
  }

  private static void pour(HttpServerResponse response) {
    response.write(ZEROS.slice(0, 1 << 20)).onSuccess(written -> pour(response));
  }

  /** Lets time move only while both streams are pausing, so that no machine is too slow. */
  private final class PacingClock implements Clock {
    private static final long LONGEST_PAUSE = 100_000_000;

    private final Semaphore begun = new Semaphore(0);
    private int flowing = 2;

    void awaitBoth() throws InterruptedException {
      assertThat(begun.tryAcquire(flowing, 1, TimeUnit.MINUTES)).isTrue();
      flowing = 0;
    }

    @Override
    public Alarm after(long delayNanos, Runnable task) {
      if (delayNanos > LONGEST_PAUSE) {
        return running.clock.after(delayNanos, task);
      }
      Alarm alarm =
          running.clock.after(
              delayNanos,
              () -> {
                flowing++;
                task.run();
              });
      begun.release();
      return alarm;
    }

    @Override
    public long nanos() {
      return running.clock.nanos();
    }

    @Override
    public Instant instant() {
      return running.clock.instant();
    }
  }
}
