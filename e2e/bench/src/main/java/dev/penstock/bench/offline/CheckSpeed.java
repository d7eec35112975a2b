package dev.penstock.bench.offline;

import dev.penstock.bench.Lab;
import dev.penstock.bench.Table;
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
    try (Lab lab = new Lab()) {
      Table table = new Table("check on one core, start to exit", "files of 3 limits each", "s");
      int written = 0;
      for (int files : new int[] {1, 1000, 10_000}) {
        for (; written < files; written++) {
          lab.write(written + ".yaml", policy.replace("acme-frontend", "policy-" + written));
        }
        String count = String.format(Locale.ROOT, "%,d", files);
        table.row(count, Penstock.seconds(lab, 5, count + " polic", "check", lab.folder()));
      }
    }
    return 0;
  }
}
