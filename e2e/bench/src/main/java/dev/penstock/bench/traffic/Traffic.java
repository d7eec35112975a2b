package dev.penstock.bench.traffic;

import dev.penstock.bench.harness.Server;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Open-loop load from several tenants: each sends at random times at its own rate, whatever becomes
 * of its earlier requests. All of its state is confined to one event loop.
 */
final class Traffic {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
  private static final int MAX_CONNECTIONS = 6000;

  /**
   * One tenant's requests to one server.
   *
   * @param work how many times longer than usual the application takes over each
   */
  record Sender(Server server, String tenant, int perSecond, int work) {
    Sender(Server server, String tenant, int perSecond) {
      this(server, tenant, perSecond, 1);
    }
  }

  /**
   * What became of one request.
   *
   * @param second when it was answered, from the start
   * @param status 0 if there was no answer
   */
  record Answer(Sender sender, double second, double millis, int status) {
    boolean isServed() {
      return status == 200;
    }
  }

  private final Vertx vertx;
  private final HttpClient client;
  private final List<Sender> senders;
  private final double[] due;
  private final Random random = new Random(1);
  private final List<Answer> answers = new ArrayList<>();
  private final long start = System.nanoTime();

  private Traffic(Vertx vertx, List<Sender> senders) {
    this.vertx = vertx;
    this.client =
        vertx.createHttpClient(
            new HttpClientOptions().setDefaultHost("127.0.0.1"),
            new PoolOptions().setHttp1MaxSize(MAX_CONNECTIONS));
    this.senders = senders;
    this.due = new double[senders.size()];
  }

  /** Sends for that long, and gives the answers that came by then. Those who still wait hang up. */
  static CompletableFuture<List<Answer>> start(Vertx vertx, List<Sender> senders, int seconds) {
    CompletableFuture<List<Answer>> done = new CompletableFuture<>();
    Context context = vertx.getOrCreateContext();
    context.runOnContext(_ -> new Traffic(vertx, senders).run(seconds, done));
    return done;
  }

  private void run(int seconds, CompletableFuture<List<Answer>> done) {
    long ticks = vertx.setPeriodic(1, _ -> sendWhatIsDue());
    vertx.setTimer(
        seconds * 1000L,
        _ -> {
          vertx.cancelTimer(ticks);
          List<Answer> inTime = List.copyOf(answers);
          client.close().onComplete(closed -> done.complete(inTime));
        });
  }

  private void sendWhatIsDue() {
    double now = secondOf(System.nanoTime());
    for (int i = 0; i < due.length; i++) {
      while (due[i] <= now) {
        send(senders.get(i));
        due[i] += random.nextExponential() / senders.get(i).perSecond();
      }
    }
  }

  private void send(Sender sender) {
    long sent = System.nanoTime();
    client
        .request(
            new RequestOptions()
                .setPort(sender.server().port())
                .putHeader("X-Tenant", sender.tenant())
                .putHeader("X-Work", Integer.toString(sender.work())))
        .compose(request -> request.send().compose(r -> r.body().map(r.statusCode())))
        .onComplete(
            status -> {
              long now = System.nanoTime();
              int code = status.succeeded() ? status.result() : 0;
              answers.add(new Answer(sender, secondOf(now), (now - sent) / 1e6, code));
            });
  }

  private double secondOf(long nanos) {
    return (double) (nanos - start) / SECOND;
  }

  /** The requests served each second, from one time up to another. */
  static double goodput(List<Answer> answers, double from, double to) {
    return answers.stream()
            .filter(a -> a.isServed() && a.second() >= from && a.second() < to)
            .count()
        / (to - from);
  }

  static double p99Millis(List<Answer> answers) {
    double[] millis =
        answers.stream().filter(Answer::isServed).mapToDouble(Answer::millis).sorted().toArray();
    return millis.length == 0 ? Double.NaN : millis[millis.length * 99 / 100];
  }
}
