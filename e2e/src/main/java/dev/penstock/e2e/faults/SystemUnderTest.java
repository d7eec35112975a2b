package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Jvm;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Ports;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The whole system, with a handle on each part that can fail. It plays the kubelet for them. */
final class SystemUnderTest implements AutoCloseable {
  static final String NAMESPACE = "shop";

  final RealApiServer api = new RealApiServer();
  final Cluster cluster = new Cluster(api);
  final Component apiServer = new ControlPlaneComponent(api, "kube-apiserver");
  final Component etcd = new ControlPlaneComponent(api, "etcd");
  final Component leader = new LeadingOperator();
  final Daemon application = Application.start(cluster.folder());
  final Daemon store = startStore(cluster.folder());
  final WallClock operatorsClock = new WallClock(cluster.folder().resolve("operators.clock"));
  final WallClock enforcersClock = new WallClock(cluster.folder().resolve("enforcers.clock"));

  /** Fails at once while the API server is away, where the usual one would retry for a minute. */
  final KubernetesClient client =
      api.client()
          .newClient(
              new RequestConfigBuilder(api.client().getConfiguration().getRequestConfig())
                  .withRequestRetryBackoffLimit(0)
                  .build())
          .adapt(KubernetesClient.class);

  final ShopPolicy policy = new ShopPolicy(client);
  final Sandbox sandbox = cluster.sandbox(NAMESPACE);
  final List<EnforcedPod> pods;
  final Tokens tokens;

  private final Loops kubelet = new Loops();
  private final int replicas;
  private final String[] operatorFlags;

  SystemUnderTest(int replicas, String... operatorFlags) {
    this.replicas = replicas;
    this.operatorFlags = operatorFlags;
    kubelet.every(Duration.ofSeconds(1), this::replaceOperator);
    sandbox.apply(ShopPolicy.yaml(1));
    cluster.useApplication(application.port());
    Map<String, String> environment = environment(enforcersClock);
    // With the usual timeout, a busy machine would add outages to those that are planned.
    environment.put(
        "PENSTOCK_STORE", "redis://%s:%d?timeout=1s".formatted(Local.HOST, store.port()));
    pods = sandbox.startPods("shop", 2, environment);
    tokens = new Tokens(api, pods);
    kubelet.every(Duration.ofSeconds(1), this::rotateTokens);
  }

  /** As the kubelet writes a file: no reader sees half of it. */
  static void replace(Path file, String text) {
    Path draft = file.resolveSibling(file.getFileName() + ".draft");
    Local.write(draft, text);
    Local.unchecked(() -> Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE));
  }

  static long timesLogged(EnforcedPod pod, String text) {
    return Pattern.compile(text, Pattern.LITERAL).matcher(pod.jvm().log()).results().count();
  }

  /** If the run throws, prints the ends of the logs, which are deleted with the rig. */
  void explainingFailure(Runnable run) {
    try {
      run.run();
    } catch (RuntimeException e) {
      System.err.println(cluster.logs(NAMESPACE));
      pods.forEach(
          pod ->
              pod.jvm()
                  .log()
                  .lines()
                  .filter(line -> line.contains("WARN"))
                  .forEach(System.err::println));
      throw e;
    }
  }

  /** Waits for one. */
  Jvm leadingJvm() {
    Local.await("all replicas", () -> cluster.operators().size() == replicas);
    while (true) {
      try {
        return cluster.leader().jvm();
      } catch (IllegalStateException e) {
        // A replica that is starting has no metrics yet.
        if (!(e.getCause() instanceof IOException)) {
          throw e;
        }
        Local.pause(Duration.ofMillis(200));
      }
    }
  }

  private static Daemon startStore(Path folder) {
    int port = Ports.free();
    var command =
        List.of(
            "valkey-server",
            "--bind",
            Local.HOST,
            "--port",
            "" + port,
            "--dir",
            "" + folder,
            "--save",
            "");
    return new Daemon(command, port, folder.resolve("store.log"));
  }

  private static Map<String, String> environment(WallClock clock) {
    var all = new HashMap<>(clock.environment());
    all.putAll(ResourceUsage.ENVIRONMENT);
    return all;
  }

  private void replaceOperator() {
    try {
      if (cluster.operators().size() < replicas) {
        cluster.startOperator(environment(operatorsClock), operatorFlags);
      }
    } catch (IllegalStateException endedAsItStarted) {
      // It does so while the API server is away.
      Local.pause(Duration.ofSeconds(2));
    }
  }

  private void rotateTokens() {
    try {
      tokens.rotateIfDue();
    } catch (KubernetesClientException away) {
      // They stay due.
    }
  }

  @Override
  public void close() {
    try (cluster;
        application;
        store) {
      kubelet.stop();
    }
  }

  private record ControlPlaneComponent(RealApiServer api, String program) implements Component {
    @Override
    public void signal(String signal) {
      api.controlPlane("signal", program, signal);
    }

    @Override
    public void restart() {
      api.controlPlane("restart", program);
    }
  }

  private final class LeadingOperator implements Component {
    private final Deque<Process> frozen = new ArrayDeque<>();

    @Override
    public void signal(String signal) {
      Process process = signal.equals("CONT") ? frozen.pop() : leadingJvm().process();
      if (signal.equals("STOP")) {
        frozen.push(process);
      }
      Command.signal(process, signal);
    }

    @Override
    public void restart() {
      // A replica is replaced whenever it ends, which it also does by itself on losing the Lease.
    }
  }
}
