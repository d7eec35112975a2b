package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** One caller makes up a new key for each request, hoping to push a throttled key out. */
final class KeyFlood {
  /** The chart's default for a sidecar. */
  private static final int MEMORY_LIMIT_MIB = 256;

  private static final int BATCH = 100;
  private static final String THROTTLED = "X-Key: throttled";

  private KeyFlood() {}

  /** One limit can forget no key, and the other can soon forget every key. */
  private static String policyWith(String... settings) {
    return """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec:
          selector: {}
          limits:
          - {name: slow, key: [{header: X-Key}], rate: {scope: Pod, perKey: {limit: 1, per: 1000d}}%s}
          - {name: fast, key: [{header: X-Key}], rate: {scope: Pod, perKey: {limit: 100, per: 1s}}}
        """
        .formatted(", " + String.join(", ", settings));
  }

  /** {@code settings} are more fields for the limit, such as {@code maxKeys: 1000}. */
  static void run(long keys, Findings findings, String... settings) {
    Path folder = Local.unchecked(() -> Files.createTempDirectory("penstock-keys"));
    Path policy = folder.resolve("policy.yaml");
    Local.write(policy, policyWith(settings));
    int port = Ports.free();
    int admin = Ports.free();
    try (Daemon application = Application.start(folder)) {
      var arguments =
          List.of(
              "run",
              "--policy=" + policy,
              "--listen=" + Local.HOST + ":" + port,
              "--upstream=" + Local.HOST + ":" + application.port(),
              "--admin=" + Local.HOST + ":" + admin,
              "--api=" + Local.HOST + ":" + Ports.free());
      Jvm enforcer = Jvm.enforcer(arguments, folder.resolve("enforcer.log"), admin);
      Runtime.getRuntime().addShutdownHook(new Thread(enforcer::kill));
      try {
        flood(port, keys, findings);
        double peak = enforcer.peakMebibytes();
        findings.check(
            peak < MEMORY_LIMIT_MIB,
            "the enforcer tracks %.0f keys, and had at most %.0f MiB resident (allowed: %d)"
                .formatted(enforcer.metric("penstock_keys{"), peak, MEMORY_LIMIT_MIB));
      } finally {
        enforcer.kill();
      }
    } finally {
      Local.deleteTree(folder);
    }
  }

  private static void flood(int port, long keys, Findings findings) {
    findings.say(keys + " made-up keys");
    Map<Integer, Long> throttled = new TreeMap<>(Load.send(port, 1, "/", THROTTLED));
    Map<Integer, Long> madeUp = new TreeMap<>();
    try (var connection = new Connection(port)) {
      for (long first = 0; first < keys; first += BATCH) {
        List<String> batch =
            LongStream.range(first, Math.min(keys, first + BATCH))
                .mapToObj(key -> Connection.request("GET", "/", "", "X-Key: made-up-" + key))
                .toList();
        connection.pipeline(batch).forEach(reply -> madeUp.merge(reply.status(), 1L, Long::sum));
        throttled.merge(connection.get("/", THROTTLED).status(), 1L, Long::sum);
      }
    }
    findings.check(
        List.of(200, 429).containsAll(madeUp.keySet()), "the made-up keys were answered " + madeUp);
    findings.check(
        throttled.equals(Map.of(200, 1L, 429, (keys + BATCH - 1) / BATCH)),
        "a key that may pass once was answered " + throttled);
  }
}
