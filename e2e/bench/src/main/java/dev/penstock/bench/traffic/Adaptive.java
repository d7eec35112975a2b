package dev.penstock.bench.traffic;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.bench.traffic.Traffic.Answer;
import dev.penstock.bench.traffic.Traffic.Sender;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "adaptive",
    description = "Goodput while the application's capacity halves and returns.")
public final class Adaptive implements Callable<Integer> {
  private static final int PHASE_SECONDS = 14;
  private static final int FULL = Application.CAPACITY;
  private static final int[] CAPACITIES = {FULL, FULL / 2, FULL};
  private static final int SECONDS = PHASE_SECONDS * CAPACITIES.length;

  @Option(names = "--plot", description = "Writes goodput over time as SVG.")
  @Nullable Path plot;

  @Override
  public Integer call() throws Exception {
    Vertx vertx = Vertx.vertx();
    try (Testbed testbed = new Testbed()) {
      Application application = new Application(vertx);
      String limit = "{name: slots, concurrency: {total: {limit: 100, adaptive: {min: 2}}}}";
      Server proxy =
          Enforcer.start(testbed, "Penstock", application.port(), List.of(limit)).proxy();
      List<Sender> load = List.of(new Sender(proxy, "a", 2 * (int) Application.bestGoodput(FULL)));
      CompletableFuture<List<Answer>> running = Traffic.start(vertx, load, SECONDS);
      for (int capacity : CAPACITIES) {
        application.setCapacity(capacity);
        Thread.sleep(PHASE_SECONDS * 1000L);
      }
      print(running.join());
    } finally {
      vertx.close().await();
    }
    return 0;
  }

  private void print(List<Answer> answers) throws Exception {
    double[] goodput =
        IntStream.range(0, SECONDS).mapToDouble(s -> Traffic.goodput(answers, s, s + 1)).toArray();
    double[] best =
        IntStream.range(0, SECONDS)
            .mapToDouble(s -> Application.bestGoodput(CAPACITIES[s / PHASE_SECONDS]))
            .toArray();
    Table table =
        new Table(
            "adaptive, from 2 to 100 slots",
            "capacity",
            "seconds to 90% of the best goodput",
            "goodput from then on, %");
    for (int phase = 0; phase < CAPACITIES.length; phase++) {
      int start = phase * PHASE_SECONDS;
      int end = start + PHASE_SECONDS;
      // The first second counts as lost: it mixes two capacities.
      int reached =
          IntStream.range(start + 1, end)
              .filter(s -> goodput[s] >= 0.9 * best[s])
              .findFirst()
              .orElse(end);
      table.row(
          CAPACITIES[phase],
          reached == end ? "never" : reached - start + 1,
          100 * Traffic.goodput(answers, reached, end) / best[start]);
    }
    if (plot != null) {
      Chart chart = new Chart("Requests served each second", 600);
      chart.add("with adaptive", goodput);
      chart.add("the best that the application can do", best);
      chart.write(plot);
    }
  }
}
