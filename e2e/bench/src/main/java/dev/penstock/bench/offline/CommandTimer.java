package dev.penstock.bench.offline;

import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Times {@code bin/penstock} from start to exit, on the one core that a testbed leaves this
 * process.
 */
final class CommandTimer {
  private CommandTimer() {}

  /** The median of some runs, each of which must print {@code expected}. */
  static double seconds(Testbed testbed, int runs, String expected, Object... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "PENSTOCK_JAVA_OPTIONS=-Xmx256m",
                Path.of(System.getProperty("penstock.root"), "bin", "penstock").toString()));
    List.of(arguments).forEach(argument -> command.add(argument.toString()));
    List<Double> seconds = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      long start = System.nanoTime();
      String output = testbed.run(command);
      seconds.add((System.nanoTime() - start) / 1e9);
      if (!output.contains(expected)) {
        throw new IOException("expected \"" + expected + "\" in: " + output);
      }
    }
    return Table.median(seconds);
  }
}
