package dev.penstock.e2e;

import static dev.penstock.e2e.harness.Local.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Ports;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Large and restless files, read by a process with the default limit on memory. */
class LargePoliciesTest {
  private static final String CONFIG_MAP =
      """
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: c%d, labels: {app: shop}}
        data:
          text: TEXT
      """
          .replace("TEXT", "a line of text ".repeat(60));

  private final int port = Ports.free();
  private final int apiPort = Ports.free();
  @TempDir Path folder;
  @TempDir Path logs;
  private Jvm enforcer;

  @AfterEach
  void stop() {
    if (enforcer != null) {
      enforcer.kill();
    }
  }

  @Test
  void noEditStopsTheEnforcerOrTurnsALimitOff() {
    Path file = folder.resolve("all.yaml");
    Local.write(file, policy("shop", 1, 10_000));
    start();

    String valid =
        repeat(13, i -> policy("p" + i, 1, 10_000))
            + policy("shop", 2, 10_000)
            + policy("small", 1, 1);
    assertThat(valid).hasSizeGreaterThan(5_500_000);
    Local.write(file, valid);
    awaitLog("Applied policy=small", "Applied policy=shop generation=2", "does not fit in memory");

    Local.write(file, policy("shop", 3, 250_000));
    awaitLog("this object is larger than 5120 KiB");

    Local.write(file, "---\nno: kind\n".repeat(800_000));
    awaitLog("too many errors");

    assertThat(Connection.once(port, "/shop", "X-Key: k9999").status()).isEqualTo(429);
    assertThat(Connection.once(port, "/small", "X-Key: k0").status()).isEqualTo(429);
    assertThat(Connection.once(apiPort, "/v1/report").body()).contains("it has no kind");
    assertThat(enforcer.peakMebibytes()).isLessThan(256);
  }

  @Test
  void aFileThatIsRewrittenWithoutPauseHoldsUpNoOther() throws InterruptedException {
    Local.write(folder.resolve("busy.yaml"), policy("busy", 1, 1));
    start();
    var stop = new AtomicBoolean();
    Thread writer =
        Thread.ofPlatform()
            .start(
                () -> {
                  while (!stop.get()) {
                    Local.write(folder.resolve("busy.yaml"), policy("busy", 1, 1));
                    Local.pause(Duration.ofMillis(5));
                  }
                });
    try {
      Local.write(folder.resolve("shop.yaml"), policy("shop", 1, 1));
      awaitLog("Applied policy=shop");
      assertThat(Connection.once(port, "/busy", "X-Key: k0").status()).isEqualTo(429);
    } finally {
      stop.set(true);
      writer.join();
    }
  }

  @Test
  void checkFindsAPolicyAfterThirtyMegabytesOfOtherManifests() {
    String list =
        "apiVersion: v1\nitems:\n" + repeat(30_000, CONFIG_MAP::formatted) + "kind: List\n";
    assertThat(list).hasSizeGreaterThan(30_000_000);

    Jvm check = check(list + policy("shop", 1, 10_000));
    assertThat(check.log()).contains("1 policy checked: 0 errors");
    assertThat(check.process().exitValue()).isZero();
  }

  @Test
  void checkRefusesThirtyMegabytesThatAreOneLongList() {
    Jvm check = check("- 1\n".repeat(7_500_000));
    assertThat(check.log()).contains("this object is larger than 5120 KiB");
    assertThat(check.process().exitValue()).isOne();
  }

  private Jvm check(String text) {
    Path file = folder.resolve("bundle.yaml");
    Local.write(file, text);
    return Jvm.finished(List.of("check", file.toString()), logs.resolve("check.log"));
  }

  private void start() {
    int adminPort = Ports.free();
    var arguments =
        List.of(
            "run",
            "--policy=" + folder,
            "--listen=" + HOST + ":" + port,
            "--upstream=" + HOST + ":" + Ports.free(),
            "--admin=" + HOST + ":" + adminPort,
            "--api=" + HOST + ":" + apiPort);
    enforcer = Jvm.enforcer(arguments, logs.resolve("enforcer.log"), adminPort);
  }

  private void awaitLog(String... texts) {
    for (String text : texts) {
      Local.await(text, () -> !enforcer.process().isAlive() || enforcer.log().contains(text));
      assertThat(enforcer.log()).contains(text);
    }
  }

  /** Refuses so many keys on the path {@code /NAME}, each by an override of its own. */
  private static String policy(String name, int generation, int keys) {
    return """
        ---
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s, generation: %d}
        spec:
          selector: {}
          limits:
          - name: api
            match: [{path: /%1$s}]
            key: [{header: X-Key}]
            rate:
              scope: Pod
              perKey: {limit: %2$d, per: 1s}
              overrides:
        """
            .formatted(name, generation)
        + repeat(keys, i -> "      - {keys: [k" + i + "], limit: 0, per: 1m}\n");
  }

  private static String repeat(int times, IntFunction<String> text) {
    return IntStream.range(0, times).mapToObj(text).collect(Collectors.joining());
  }
}
