package dev.penstock.bench.decision;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "library", description = "The library's slots, charges and refusals, with JMH.")
public final class JobCost implements Callable<Integer> {
  @Mixin final Jmh jmh = new Jmh();

  @Override
  public Integer call() throws Exception {
    jmh.print(
        Jobs.class,
        new Jmh.Axis(
            "job",
            Arrays.stream(Job.values()).map(job -> Map.entry(job.name(), job.title)).toList()),
        new Jmh.Axis(
            "byHand", List.of(Map.entry("false", "Penstock"), Map.entry("true", "by hand"))));
    return 0;
  }
}
