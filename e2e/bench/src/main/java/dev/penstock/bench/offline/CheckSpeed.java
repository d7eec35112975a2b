package dev.penstock.bench.offline;

import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(name = "check", description = "penstock check over 1, 1,000 and 10,000 policies.")
public final class CheckSpeed implements Callable<Integer> {
  @Override
  public Integer call() throws Exception {
    String policy =
        Files.readString(
            Path.of(System.getProperty("penstock.root"), "examples", "acme-frontend.yaml"));
    try (Testbed testbed = new Testbed()) {
      Table table = new Table("check on one core, start to exit", "files of 3 limits each", "s");
      int written = 0;
      for (int files : new int[] {1, 1000, 10_000}) {
        for (; written < files; written++) {
          testbed.write(written + ".yaml", policy.replace("acme-frontend", "policy-" + written));
        }
        String count = String.format(Locale.ROOT, "%,d", files);
        table.row(
            count, CommandTimer.seconds(testbed, 5, count + " polic", "check", testbed.folder()));
      }
    }
    return 0;
  }
}
