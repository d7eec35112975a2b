package dev.penstock.bench.decision;

import dev.penstock.bench.decision.Implementation.Call;
import dev.penstock.bench.harness.Table;
import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

@Command(
    name = "change",
    description = "Reading and applying an edit, at the usual size and ten times it.")
public final class ChangeCost implements Callable<Integer> {
  private static final int RUNS = 15;
  private static final int LIMITS_OF_A_POLICY = 20;

  private record Size(String title, int limits, int overrides, int keys) {}

  @Override
  public Integer call() {
    Table table = new Table("An edit of every limit, in ms", "", "read", "apply", "report");
    for (Size size :
        List.of(
            new Size("200 limits", 200, 0, 0),
            new Size("2,000 limits", 2000, 0, 0),
            new Size("1,000 overrides", 1, 1000, 0),
            new Size("10,000 overrides", 1, 10_000, 0),
            new Size("100,000 keys", 1, 0, 100_000),
            new Size("1,000,000 keys", 1, 0, 1_000_000))) {
      List<String> texts = List.of(yaml(size, "1h"), yaml(size, "7h"));
      List<List<Policy>> versions = texts.stream().map(ChangeCost::read).toList();
      Engine engine = new Engine(new SimulatedClock(Instant.EPOCH));
      engine.apply(versions.get(1));
      fill(engine, size.keys());
      table.row(
          size.title(),
          millis(run -> read(texts.get(run % 2))),
          millis(run -> engine.apply(versions.get(run % 2))),
          millis(run -> engine.report()));
    }
    return 0;
  }

  private static String yaml(Size size, String per) {
    String overrides =
        IntStream.range(0, size.overrides())
            .mapToObj(i -> "{keys: [vip-%d], limit: 100, per: %s}".formatted(i, per))
            .collect(Collectors.joining(", "));
    StringBuilder yaml = new StringBuilder();
    for (int i = 0; i < size.limits(); i++) {
      if (i % LIMITS_OF_A_POLICY == 0) {
        yaml.append(
            """
            ---
            apiVersion: penstock.dev/v1alpha1
            kind: ThrottlePolicy
            metadata: {name: p%d}
            spec:
              selector: {}
              limits:
            """
                .formatted(i));
      }
      yaml.append(
          """
            - name: l%d
              match: [{path: /api/%s}]
              key: [{header: X-Tenant}]
              maxKeys: 2M
              rate: {scope: Pod, perKey: {limit: 10, per: %s}, overrides: [%s]}
          """
              .formatted(i, i == 0 ? "*" : "r" + i, per, overrides));
    }
    return yaml.toString();
  }

  private static List<Policy> read(String yaml) {
    List<Policy> policies = new ArrayList<>();
    for (Reading reading : PolicyReader.read("bench", yaml)) {
      if (!(reading instanceof Reading.Valid valid)) {
        throw new IllegalStateException(reading.toString());
      }
      policies.add(valid.policy());
    }
    return policies;
  }

  private static void fill(Engine engine, int keys) {
    Ticket ticket = engine.newTicket(() -> {});
    Call call = new Call();
    for (int key = 0; key < keys; key++) {
      ticket.admit(call.of(key));
    }
    if (engine.stats().getFirst().keys() != keys) {
      throw new IllegalStateException("the engine does not hold " + keys + " keys");
    }
  }

  private static double millis(IntConsumer task) {
    List<Double> samples = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      long start = System.nanoTime();
      task.accept(run);
      samples.add((System.nanoTime() - start) / 1e6);
    }
    return Table.median(samples);
  }
}
