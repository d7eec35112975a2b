package dev.penstock.bench.offline;

import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "replay",
    description = "penstock replay over one and ten million lines; needs 4 GB of disk.")
public final class ReplaySpeed implements Callable<Integer> {
  private static final int MILLION = 1_000_000;
  private static final int LINES_A_SECOND = 1000;
  private static final int SECONDS_OUT_OF_ORDER = 60;
  private static final long START = Instant.parse("2026-03-01T00:00:00Z").getEpochSecond();
  private static final String AGENT =
      "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.US).withZone(ZoneOffset.UTC);

  private static final String POLICY =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: bench}
      spec:
        selector: {}
        trustedProxies: []
        limits:
        - name: rate
          match: [{path: /api/*}]
          key: [{clientIP: true}]
          rate: {scope: Pod, perKey: {limit: 5, per: 1s}}
      """;

  private enum Format {
    COMBINED,
    INGRESS,
    JSON
  }

  /** The traffic needs about 115 slots. */
  enum Case {
    COMBINED(Format.COMBINED, 0, "combined; keyed rate"),
    JSON(Format.JSON, 0, "JSON; keyed rate"),
    INGRESS(Format.INGRESS, 200, "ingress-nginx; keyed rate, concurrency"),
    OVERLOAD(Format.INGRESS, 100, "the same, with the queue always full");

    private final Format format;
    private final int slots;
    private final String title;

    Case(Format format, int slots, String title) {
      this.format = format;
      this.slots = slots;
      this.title = title;
    }
  }

  @Parameters(description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  List<Case> cases = List.of(Case.values());

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      Table table =
          new Table(
              "replay on one core in a 256 MiB heap, start to exit; 65,536 clients, lines up to a"
                  + " minute out of order",
              "log and limits",
              "s for 1M lines",
              "s for 10M",
              "lines a second at 10M");
      for (Case run : cases) {
        Path policy =
            testbed.write(
                "policy.yaml",
                POLICY
                    + (run.slots > 0
                        ? "  - {name: slots, concurrency: {total: {limit: %d}}}\n"
                            .formatted(run.slots)
                        : ""));
        double one = seconds(testbed, policy, run.format, MILLION);
        double ten = seconds(testbed, policy, run.format, 10 * MILLION);
        table.row(run.title, one, ten, 10 * MILLION / ten);
      }
    }
    return 0;
  }

  private static double seconds(Testbed testbed, Path policy, Format format, int lines)
      throws IOException, InterruptedException {
    Path log = testbed.folder().resolve("access.log");
    write(log, format, lines);
    String expected = String.format(Locale.ROOT, "%,d requests from", lines);
    return CommandTimer.seconds(testbed, 1, expected, "replay", "--policy", policy, log);
  }

  private static void write(Path log, Format format, int lines) throws IOException {
    var random = new SplittableRandom(1);
    String[] times = new String[lines / LINES_A_SECOND + SECONDS_OUT_OF_ORDER];
    for (int second = 0; second < times.length; second++) {
      times[second] = TIME.format(Instant.ofEpochSecond(START + second));
    }
    try (Writer out = Files.newBufferedWriter(log)) {
      for (int i = 0; i < lines; i++) {
        // A few clients send much, and are refused.
        int client = random.nextInt(1 << (1 + random.nextInt(16)));
        out.write(
            line(
                format,
                "198.18." + (client >> 8) + "." + (client & 0xff),
                times[i / LINES_A_SECOND + random.nextInt(SECONDS_OUT_OF_ORDER)],
                "GET /api/orders/" + random.nextInt(MILLION) + "?page=2 HTTP/1.1",
                random.nextInt(20_000),
                "0." + (100 + random.nextInt(100))));
      }
    }
  }

  private static String line(
      Format format, String client, String time, String request, int bytes, String took) {
    if (format == Format.JSON) {
      return ("{\"time_local\":\"" + time + "\",\"remote_addr\":\"" + client + "\",")
          + ("\"request\":\"" + request + "\",\"status\":200,\"body_bytes_sent\":" + bytes + ",")
          + ("\"request_time\":" + took + ",\"http_user_agent\":\"" + AGENT + "\"}\n");
    }
    String combined =
        client
            + " - - ["
            + time
            + "] \""
            + request
            + "\" 200 "
            + bytes
            + " \"-\" \""
            + AGENT
            + "\"";
    return format == Format.COMBINED
        ? combined + "\n"
        : (combined + " 412 " + took + " [shop-api-80] [] 10.1.0.5:8080 " + bytes + " " + took)
            + " 200 5f2a1c9e07b34d6688a0c1d2e3f40516\n";
  }
}
