package dev.penstock.e2e.harness;

import static dev.penstock.e2e.harness.Local.HOST;
import static dev.penstock.e2e.harness.Local.unchecked;

import dev.penstock.testkit.Ports;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A Pod whose enforcer really runs, in front of the sample application. */
public final class EnforcedPod {
  private final Cluster cluster;
  private final Sandbox sandbox;
  private final Pod object;
  private final Path folder;
  private final Map<String, String> environment;
  private final int port = Ports.free();
  private final int apiPort = Ports.free();
  private final int adminPort = Ports.free();
  private volatile Jvm jvm;

  EnforcedPod(Cluster cluster, Sandbox sandbox, Pod object, Map<String, String> extraEnvironment) {
    this.cluster = cluster;
    this.sandbox = sandbox;
    this.object = object;
    this.folder = cluster.folder().resolve(sandbox.namespace()).resolve(name());
    this.environment = new HashMap<>(extraEnvironment);
    environment.put("PENSTOCK_POD_DIR", folder.toString());
    environment.put("KUBERNETES_SERVICE_HOST", HOST);
    environment.put("KUBERNETES_SERVICE_PORT", String.valueOf(cluster.api().portForPods()));
    fillVolumes(cluster.api());
    this.jvm = launch();
  }

  public String name() {
    return object.getMetadata().getName();
  }

  /** Where clients reach the application, through the enforcer. */
  public int port() {
    return port;
  }

  /** The enforcer's local API. */
  public int apiPort() {
    return apiPort;
  }

  /** Holds its volumes. */
  public Path folder() {
    return folder;
  }

  public Jvm jvm() {
    return jvm;
  }

  public void setReady(boolean ready) {
    sandbox.setReady(object, ready);
  }

  /** As when its container crashes: the same pod and volumes, and a new process. */
  public void crashAndRestart() {
    jvm.kill();
    jvm = launch();
    jvm.awaitReady();
  }

  /** As in a rollout: out of its Services, then SIGTERM, then gone. */
  public void delete() {
    setReady(false);
    jvm.stop();
    cluster.client().resource(object).delete();
  }

  private Jvm launch() {
    var arguments =
        List.of(
            "pod",
            "--route",
            "%s:%d=%s:%d".formatted(HOST, port, HOST, cluster.applicationPort()),
            "--admin",
            HOST + ":" + adminPort,
            "--api",
            HOST + ":" + apiPort);
    Path log = folder.resolveSibling(name() + ".log");
    return cluster.start(Jvm.Program.ENFORCER, arguments, environment, log, adminPort);
  }

  private void fillVolumes(ApiServer api) {
    String labels =
        object.getMetadata().getLabels().entrySet().stream()
            .map(label -> label.getKey() + "=\"" + label.getValue() + '"')
            .collect(Collectors.joining("\n"));
    Local.write(folder.resolve("pod/labels"), labels);
    Local.write(folder.resolve("pod/name"), name());
    Local.write(folder.resolve("pod/namespace"), sandbox.namespace());
    Local.write(folder.resolve("api/token"), api.token(object));
    Local.write(folder.resolve("api/ca.crt"), api.certificate());
    Local.write(folder.resolve("operator/token"), api.token(object, PodReport.AUDIENCE));
    unchecked(() -> Files.createDirectories(folder.resolve("cache")));

    // Where there is a watch the volume stays as it began, so that only the watch can pass a test.
    var configMap =
        api.client()
            .configMaps()
            .inNamespace(sandbox.namespace())
            .withName(NamespaceConfig.CONFIG_MAP);
    ConfigMap atStart = configMap.get();
    mount(atStart == null ? Map.of() : atStart.getData());
    if (!api.servesWatches()) {
      configMap.inform(new Remounter());
    }
  }

  /** Swaps in a whole new folder, as the kubelet does. */
  private void mount(Map<String, String> data) {
    Path version = unchecked(() -> Files.createTempDirectory(folder, "policies-"));
    data.forEach((name, text) -> Local.write(version.resolve(name), text));
    Path link = unchecked(() -> Files.createSymbolicLink(folder.resolve("next"), version));
    unchecked(() -> Files.move(link, folder.resolve("policies"), StandardCopyOption.ATOMIC_MOVE));
  }

  private final class Remounter implements ResourceEventHandler<ConfigMap> {
    @Override
    public void onAdd(ConfigMap added) {
      mount(added.getData());
    }

    @Override
    public void onUpdate(ConfigMap before, ConfigMap after) {
      mount(after.getData());
    }

    @Override
    public void onDelete(ConfigMap deleted, boolean finalStateUnknown) {
      mount(Map.of());
    }
  }
}
