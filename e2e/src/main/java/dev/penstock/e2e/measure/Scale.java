package dev.penstock.e2e.measure;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.HeavyCallers;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.e2e.harness.ScriptedPod;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * One real operator under many policies of two limits each, and simulated pods that follow the real
 * ConfigMaps. It is a bad day: every limit in every pod has refusals to report every 2 s.
 */
@Command(name = "scale", description = "The operator's memory and speed in a large cluster.")
final class Scale implements Runnable {
  private static final Duration BETWEEN_REPORTS = Duration.ofSeconds(2);
  private static final String LIMITS =
      HeavyCallers.refusingAll("api") + ", " + HeavyCallers.refusingAll("login");

  @Option(names = "--namespaces", description = "Default: ${DEFAULT-VALUE}.")
  private int namespaces = 25;

  @Option(names = "--policies", description = "In each namespace. Default: ${DEFAULT-VALUE}.")
  private int policies = 20;

  @Option(names = "--pods", description = "For each policy. Default: ${DEFAULT-VALUE}.")
  private int podsEach = 2;

  @Option(names = "--seconds", description = "How long to edit. Default: ${DEFAULT-VALUE}.")
  private int seconds = 45;

  private final Map<String, List<SimulatedPod>> pods = new ConcurrentHashMap<>();
  private final Map<String, Long> answers = new ConcurrentHashMap<>();
  private final ScheduledExecutorService reporters = Executors.newScheduledThreadPool(16);
  private final Random random = new Random(1);

  @Override
  public void run() {
    try (var cluster = new Cluster(new RealApiServer())) {
      Cluster.Operator operator = cluster.startOperator();
      SSLContext trust = ScriptedPod.trustingOperator(cluster);
      IntStream.range(0, namespaces)
          .mapToObj(n -> reporters.submit(() -> fill(cluster, "ns-" + n, trust, operator)))
          .toList()
          .forEach(filling -> Local.unchecked(filling::get));
      cluster
          .client()
          .configMaps()
          .inAnyNamespace()
          .withField("metadata.name", NamespaceConfig.CONFIG_MAP)
          .inform(new Follower());
      pods.values().stream().flatMap(List::stream).forEach(this::keepReporting);
      Jvm jvm = operator.jvm();
      Local.await(
          "every policy to be Ready",
          () -> jvm.metric("penstock_operator_policies{ready=\"true\"") == namespaces * policies);
      measure(cluster, jvm);
    } finally {
      reporters.shutdownNow();
    }
  }

  private void measure(Cluster cluster, Jvm operator) {
    answers.clear();
    Duration cpuBefore = cpu(operator);
    Map<String, Double> writesBefore = writes(operator);
    long start = System.nanoTime();
    var ready = new Timings();
    for (int edit = 1; System.nanoTime() - start < seconds * 1e9; edit++) {
      var policy =
          new Edits(
              cluster.client(),
              "ns-" + random.nextInt(namespaces),
              "app-" + random.nextInt(policies));
      long generation = policy.set("/spec/limits/0/rate/perKey/limit", String.valueOf(edit));
      long answered = System.nanoTime();
      policy.awaitReady(generation);
      ready.addSince(answered);
      Local.pause(Duration.ofMillis(250));
    }
    double elapsed = (System.nanoTime() - start) / 1e9;
    System.out.printf(
        """
        %d policies and %d pods, for %.0f s
        From an edit to Ready: %s
        Operator: %.0f MiB resident at its peak, %.2f cores
        Writes a second: %s
        Reports by answer: %s
        """,
        namespaces * policies,
        namespaces * policies * podsEach,
        elapsed,
        ready,
        operator.peakMebibytes(),
        cpu(operator).minus(cpuBefore).toMillis() / 1e3 / elapsed,
        writes(operator).entrySet().stream()
            .map(
                now ->
                    "%s %.1f"
                        .formatted(
                            now.getKey(),
                            (now.getValue() - writesBefore.getOrDefault(now.getKey(), 0.0))
                                / elapsed))
            .collect(Collectors.joining(", ")),
        answers);
  }

  private void fill(
      Cluster cluster, String namespace, SSLContext trust, Cluster.Operator operator) {
    Sandbox sandbox = cluster.sandbox(namespace);
    for (int i = 0; i < policies; i++) {
      String yaml = Edits.policy("app-" + i, "app-" + i, LIMITS);
      cluster.client().resource(yaml).inNamespace(namespace).create();
    }
    pods.put(
        namespace,
        IntStream.range(0, policies * podsEach)
            .mapToObj(i -> ScriptedPod.create(cluster, sandbox, "app-" + i % policies))
            .map(pod -> new SimulatedPod(pod, ScriptedPod.connect(trust, operator)))
            .toList());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures are counted among the answers.
  private void keepReporting(SimulatedPod pod) {
    long period = BETWEEN_REPORTS.toMillis();
    reporters.scheduleWithFixedDelay(
        () -> report(pod), random.nextLong(period), period, TimeUnit.MILLISECONDS);
  }

  private void report(SimulatedPod pod) {
    try {
      answers.merge(String.valueOf(pod.report()), 1L, Long::sum);
    } catch (IllegalStateException e) {
      answers.merge("none", 1L, Long::sum);
    }
  }

  private static Map<String, Double> writes(Jvm operator) {
    var byKind = new TreeMap<String, Double>();
    for (String kind : List.of("configmap", "status", "violation", "event")) {
      byKind.put(kind, operator.metric("penstock_operator_writes_total{kind=\"" + kind));
    }
    return byKind;
  }

  private static Duration cpu(Jvm jvm) {
    return jvm.process().info().totalCpuDuration().orElseThrow();
  }

  /** One watch for all pods, each of which reports at once when its own policy changes. */
  private final class Follower implements ResourceEventHandler<ConfigMap> {
    @Override
    public void onAdd(ConfigMap added) {
      podsThatChange(added);
    }

    @Override
    public void onUpdate(ConfigMap before, ConfigMap after) {
      podsThatChange(after).forEach(pod -> reporters.execute(() -> report(pod)));
    }

    @Override
    public void onDelete(ConfigMap deleted, boolean finalStateUnknown) {}

    private List<SimulatedPod> podsThatChange(ConfigMap configMap) {
      List<Policy> all =
          NamespaceConfig.decode(configMap.getData()).policies().values().stream()
              .map(json -> ((Reading.Valid) PolicyReader.read("", json).getFirst()).policy())
              .toList();
      return pods.getOrDefault(configMap.getMetadata().getNamespace(), List.of()).stream()
          .filter(pod -> pod.apply(all))
          .toList();
    }
  }
}
