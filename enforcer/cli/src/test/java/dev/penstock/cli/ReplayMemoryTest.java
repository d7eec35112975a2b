package dev.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Small gzip files that hold more than the heap does. The heap is small to keep them quick. */
@Timeout(300)
class ReplayMemoryTest {
  private static final String PER_TENANT =
      "name: a, key: [{header: X-Tenant, show: true}], rate: {scope: Pod, perKey: {limit: 1, per: 1h}}";
  private static final String LONG = "x".repeat(45_000);

  @TempDir Path folder;

  @Test
  void aLineLargerThanTheHeapIsSkipped() throws Exception {
    Run run = replay(PER_TENANT, 1500, i -> i == 0 ? line("0", "\"a\": 1") : LONG);
    assertThat(run.out()).as(run.err()).contains("1 request from", "it is longer than 1 MiB");
  }

  @Test
  void namesOfFieldsAreNotAllKept() throws Exception {
    Run run =
        replay(PER_TENANT, 1500, i -> line("0", "\"%d%s\": {\"%2$s%1$d\": 1}".formatted(i, LONG)));
    assertThat(run.out()).as(run.err()).startsWith("1,500 requests from");
  }

  @Test
  void aSecondThatIsTooLargeToSpreadIsAnError() throws Exception {
    Run run = replay(PER_TENANT, 1500, _ -> line("0", "\"x_tenant\": \"" + LONG + "\""));
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("than fit in memory to be spread", "--spread none");
  }

  @Test
  void largeRequestsThatNeverEndAreAnError() throws Exception {
    Run run =
        replay(
            "name: a, concurrency: {total: {limit: 9999}}",
            1500,
            _ -> line("0.5", "\"request_time\": 9000, \"host\": \"" + LONG + "\""));
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("more requests wait or run than fit in memory");
  }

  @Test
  void longRefusedKeysAreRankedInBoundedMemory() throws Exception {
    Run run =
        replay(
            PER_TENANT,
            300_000,
            i -> line("0.5", "\"x_tenant\": \"" + i / 3 + "Ω" + "x".repeat(128) + "\""));
    assertThat(run.out()).as(run.err()).contains("Refused: 200,000 requests");
  }

  private static String line(String second, String fields) {
    return "{\"time\": 177236640" + second + ", \"request\": \"GET /\", " + fields + "}\n";
  }

  private Run replay(String limit, int pieces, IntFunction<String> piece)
      throws IOException, InterruptedException {
    try (OutputStream log = new GZIPOutputStream(Files.newOutputStream(folder.resolve("log")))) {
      for (int i = 0; i < pieces; i++) {
        log.write(piece.apply(i).getBytes(UTF_8));
      }
    }
    var here = new Workspace(folder);
    here.write("p.yaml", Workspace.policy(limit));
    return here.bash(
        "JDK_JAVA_OPTIONS='-Xmx48m -XX:+UseSerialGC' penstock replay --policy p.yaml --against p.yaml log");
  }
}
