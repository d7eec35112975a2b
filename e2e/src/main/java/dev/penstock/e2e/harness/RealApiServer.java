package dev.penstock.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Ports;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.authentication.TokenRequestBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** etcd, kube-apiserver and kube-controller-manager, used through real kubectl. */
public final class RealApiServer implements ApiServer {
  public static final List<String> PROGRAMS =
      List.of("etcd", "kube-apiserver", "kube-controller-manager", "kubectl");

  /** Nothing refreshes a pod's tokens here, so they outlast any run. */
  private static final long TOKEN_SECONDS = 7 * 24 * 3600;

  private final String name = "e2e-" + ProcessHandle.current().pid() + "-" + Ports.free();
  private final Path kubeconfig = Path.of(controlPlane("up").strip());
  private final KubernetesClient client =
      new KubernetesClientBuilder().withConfig(Config.fromKubeconfig(kubeconfig.toFile())).build();

  /** Whether its programs are on the PATH, or can be installed. */
  public static boolean isAvailable() {
    return System.getProperty("os.name").equals("Linux")
        && Programs.exists("openssl")
        && (PROGRAMS.stream().allMatch(Programs::exists) || Programs.exists("micromamba"));
  }

  /** Runs control-plane.sh for this cluster, such as {@code signal etcd STOP}. */
  public String controlPlane(String... arguments) {
    String script = Project.file("e2e/cluster/control-plane.sh").toString();
    var command = new ArrayList<>(List.of("bash", script));
    command.addAll(List.of(arguments));
    return Command.run(command, Map.of("PENSTOCK_CLUSTER", name), "");
  }

  /** What kubectl prints; throws with its complaint if it fails. */
  public String kubectl(String namespace, String input, String... arguments) {
    var command = new ArrayList<String>();
    command.add(kubeconfig.resolveSibling("bin/kubectl").toString());
    command.add("--kubeconfig=" + kubeconfig);
    command.add("--cache-dir=" + kubeconfig.resolveSibling("kube-cache"));
    command.add("--namespace=" + namespace);
    command.addAll(List.of(arguments));
    return Command.run(command, Map.of("KUBERC", "off"), input);
  }

  @Override
  public Path kubeconfig() {
    return kubeconfig;
  }

  @Override
  public KubernetesClient client() {
    return client;
  }

  @Override
  public int portForPods() {
    return client.getMasterUrl().getPort();
  }

  @Override
  public String certificate() {
    return new String(Base64.getDecoder().decode(client.getConfiguration().getCaCertData()), UTF_8);
  }

  @Override
  public boolean servesWatches() {
    return true;
  }

  @Override
  public String token(Pod pod, String... audiences) {
    return token(pod, TOKEN_SECONDS, audiences);
  }

  public String token(Pod pod, long seconds, String... audiences) {
    var request =
        new TokenRequestBuilder()
            .withNewSpec()
            .withAudiences(audiences)
            .withExpirationSeconds(seconds)
            .withNewBoundObjectRef(
                "v1", "Pod", pod.getMetadata().getName(), pod.getMetadata().getUid())
            .endSpec();
    return client
        .serviceAccounts()
        .inNamespace(pod.getMetadata().getNamespace())
        .withName(pod.getSpec().getServiceAccountName())
        .tokenRequest(request.build())
        .getStatus()
        .getToken();
  }

  @Override
  public void apply(String namespace, String yaml) {
    kubectl(namespace, yaml, "apply", "-f", "-");
  }

  @Override
  public void awaitReady(String namespace, String policy) {
    String timeout = "--timeout=" + Local.TIMEOUT.toSeconds() + "s";
    kubectl(namespace, "", "wait", "--for=condition=Ready", "throttlepolicy/" + policy, timeout);
  }

  @Override
  public String table(String namespace, String plural) {
    return kubectl(namespace, "", "get", plural);
  }

  @Override
  public void close() {
    client.close();
    controlPlane("down");
  }
}
