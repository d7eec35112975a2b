package dev.penstock.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.read.Footprint;
import dev.penstock.runtime.metrics.EnforcerMeters;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The bounds on policies are true only if no kind of policy takes more than it is said to. */
class FootprintTest {
  private static final String RATE = "rate: {scope: Cluster, total: {limit: 9, per: 1s}}";
  private static final String KEYED =
      "key: [{header: a}], rate: {scope: Cluster, perKey: {limit: 9, per: 1s}";
  private static final String SLOTS =
      "key: [{header: a}], concurrency: {total: {limit: 9, adaptive: {}}";

  @TempDir Path folder;

  static Stream<Arguments> policies() {
    return Stream.of(
        arguments("no limits", 1000, ""),
        arguments("rates", 1, many(256, "{name: a%d, " + RATE + "}")),
        arguments("keyed rates", 1, many(256, "{name: a%d, " + KEYED + "}}")),
        arguments(
            "keyed budgets", 1, many(256, "{name: a%d, " + KEYED.replace("rate", "budget") + "}}")),
        arguments("slots", 1, many(256, "{name: a%d, " + SLOTS + "}}")),
        arguments(
            "overrides",
            1,
            "{name: a, "
                + KEYED
                + ", overrides: ["
                + many(10_000, "{keys: [k%d], limit: 5, per: 1m}")
                + "]}}"),
        arguments(
            "overrides of a budget",
            1,
            "{name: a, "
                + KEYED.replace("rate", "budget")
                + ", overrides: [{limit: 5, keys: ["
                + many(10_000, "k%d")
                + "]}]}}"),
        arguments(
            "override keys",
            2,
            "{name: a, "
                + SLOTS
                + ", overrides: [{limit: 1, keys: ["
                + many(10_000, "k%d")
                + "]}]}}"),
        arguments("long paths", 1, matching(500, "{path: /p%d/a/b/c/d/e/f/g/h}")),
        arguments("short paths", 3, matching(1000, "{path: /p%d}")),
        arguments(
            "hosts and headers", 2, matching(1000, "{path: /p%d, headers: [{name: a, value: b}]}")),
        arguments("addresses", 5, matching(1000, "{clientIPs: [" + many(9, "10.0.0.%d") + "]}")),
        arguments("short regexes", 2, matching(1000, "{headers: [{name: a, regex: 'a%d.*'}]}")),
        arguments(
            "long regexes", 1, matching(100, "{headers: [{name: a, regex: '%d[a-f]{1000}'}]}")),
        arguments(
            "Unicode classes",
            1,
            matching(100, "{headers: [{name: a, regex: '%d" + "\\pL".repeat(5) + "'}]}")));
  }

  /** So that the classes are loaded before anything is measured. */
  @BeforeAll
  static void warmUp(@TempDir Path folder) throws Exception {
    measure(Files.writeString(folder.resolve("p.yaml"), "---\n" + Policies.rate("a", 1, 1)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("policies")
  void aPolicyTakesNoMoreThanItsFootprintAndNotFarLess(String what, int copies, String limits)
      throws Exception {
    String policy =
        """
        ---
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %%s}
        spec: {selector: {}, trustedProxies: [], limits: [%s]}
        """
            .formatted(limits);
    Path file =
        Files.writeString(
            folder.resolve("p.yaml"),
            IntStream.range(0, copies)
                .mapToObj(i -> policy.formatted("p" + i))
                .collect(Collectors.joining()));
    double ratio = measure(file);

    assertThat(ratio).as("heap taken by %s, over their footprint", what).isBetween(0.25, 1.0);
  }

  private static double measure(Path file) throws Exception {
    var settings = new EnforcerSettings(new FromFiles(file, 1, null), null);
    long before = usedHeap();
    Enforcer enforcer =
        Enforcer.load(settings, Assertions::fail, new SimulatedClock(Instant.EPOCH));
    enforcer.addListener(new EnforcerMeters(enforcer, new SimpleMeterRegistry()));
    Thread control =
        CompletableFuture.supplyAsync(Thread::currentThread, enforcer.controlThread()).get();
    long taken = usedHeap() - before;

    enforcer.close();
    // Until it ends, it would keep this enforcer alive into the next measurement.
    control.join();
    return (double) taken
        / enforcer.activePolicies().policies().stream().mapToLong(Footprint::of).sum();
  }

  private static long usedHeap() {
    ManagementFactory.getMemoryMXBean().gc();
    // As the collection left it: the present figure includes what threads have reserved since.
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .map(MemoryPoolMXBean::getCollectionUsage)
        .filter(Objects::nonNull)
        .mapToLong(MemoryUsage::getUsed)
        .sum();
  }

  private static String matching(int count, String match) {
    return "{name: a, match: [" + many(count, match) + "], " + RATE + "}";
  }

  private static String many(int count, String format) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(Collectors.joining(", "));
  }
}
