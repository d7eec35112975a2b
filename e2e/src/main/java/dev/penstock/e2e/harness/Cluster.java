package dev.penstock.e2e.harness;

import static dev.penstock.e2e.harness.Local.HOST;
import static dev.penstock.e2e.harness.Local.unchecked;

import dev.penstock.testkit.Ports;
import dev.penstock.testkit.Project;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.rbac.ClusterRoleBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An API server with Penstock's CRDs, and any number of operators. It ends with the JVM. */
public final class Cluster implements AutoCloseable {
  public static final String OPERATOR_NAMESPACE = "penstock-system";

  /** One replica, and the port at which it serves pods. */
  public record Operator(Jvm jvm, int port) {
    public boolean isLeader() {
      return jvm.process().isAlive() && jvm.metric("penstock_operator_leader") == 1;
    }
  }

  private final ApiServer api;
  private final Path folder = unchecked(() -> Files.createTempDirectory("penstock-cluster"));
  private final LoadBalancer service = new LoadBalancer();
  private final SampleApplication application = new SampleApplication();
  private final List<Jvm> processes = new CopyOnWriteArrayList<>();
  private final List<Operator> operators = new CopyOnWriteArrayList<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile Path operatorsKubeconfig;
  private volatile int applicationPort = application.port();

  public Cluster(ApiServer api) {
    this.api = api;
    operatorsKubeconfig = api.kubeconfig();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    createNamespace(OPERATOR_NAMESPACE);
    var role =
        new ClusterRoleBuilder()
            .withNewMetadata()
            .withName("penstock-enforcer")
            .endMetadata()
            .addNewRule()
            .withApiGroups("")
            .withResources("configmaps")
            .withResourceNames("penstock-policies")
            .withVerbs("get", "list", "watch")
            .endRule();
    client().resource(role.build()).create();
    Path crds = Project.file("crds/src/main/resources/crds");
    List.of(Objects.requireNonNull(crds.toFile().listFiles())).forEach(this::install);
  }

  private void install(File file) {
    var definitions = client().apiextensions().v1().customResourceDefinitions();
    CustomResourceDefinition created = definitions.load(file).create();
    if (api instanceof RealApiServer) {
      var stored = definitions.resource(created);
      Local.await(file.getName(), () -> isEstablished(stored.require()));
    }
  }

  private static boolean isEstablished(CustomResourceDefinition definition) {
    var conditions = definition.getStatus().getConditions();
    return conditions != null
        && conditions.stream()
            .anyMatch(
                each -> each.getType().equals("Established") && each.getStatus().equals("True"));
  }

  public ApiServer api() {
    return api;
  }

  public KubernetesClient client() {
    return api.client();
  }

  /** A namespace of this name, which must be new. */
  public Sandbox sandbox(String namespace) {
    createNamespace(namespace);
    return new Sandbox(this, namespace);
  }

  /** Operators that start from now on have this token's rights, and not an administrator's. */
  public void runOperatorsAs(String token) {
    String admin = unchecked(() -> Files.readString(api.kubeconfig()));
    operatorsKubeconfig = folder.resolve("operator.kubeconfig");
    Local.write(operatorsKubeconfig, admin.replaceFirst("token: [^}]+", "token: " + token));
  }

  /** Starts a replica behind the operator's Service, and returns once it is ready. */
  public Operator startOperator(String... flags) {
    return startOperator(Map.of(), flags);
  }

  public Operator startOperator(Map<String, String> env, String... flags) {
    int port = Ports.free();
    int admin = Ports.free();
    var arguments =
        new ArrayList<>(
            List.of(
                "--kubeconfig=" + operatorsKubeconfig,
                "--namespace=" + OPERATOR_NAMESPACE,
                "--listen=" + HOST + ":" + port,
                "--admin=" + HOST + ":" + admin,
                "--url=https://" + HOST + ":" + service.port()));
    arguments.addAll(List.of(flags));
    Path log = folder.resolve("operator-" + operators.size() + ".log");
    var operator = new Operator(start(Jvm.Program.OPERATOR, arguments, env, log, admin), port);
    operators.add(operator);
    operator.jvm().awaitReady();
    service.add(port);
    return operator;
  }

  /** Those that are running. */
  public List<Operator> operators() {
    return operators.stream().filter(operator -> operator.jvm().process().isAlive()).toList();
  }

  /** Waits for one. No replica may be frozen. */
  public Operator leader() {
    Local.await("a leader", () -> operators().stream().anyMatch(Operator::isLeader));
    return operators().stream().filter(Operator::isLeader).findFirst().orElseThrow();
  }

  /** Makes the operator's Service lead to these replicas alone; to none, if none is given. */
  public void routeTo(Operator... replicas) {
    service.restrictTo(Stream.of(replicas).map(Operator::port).toList());
  }

  /** Holds the logs, and each pod's volumes. */
  public Path folder() {
    return folder;
  }

  /** The end of the log of each operator, and of each enforcer of a namespace. */
  public String logs(String namespace) {
    return processes.stream()
        .filter(jvm -> jvm.isIn(folder) || jvm.isIn(folder.resolve(namespace)))
        .map(Jvm::endOfLog)
        .collect(Collectors.joining());
  }

  /** Pods that start from now on have this application, in place of the sample one. */
  public void useApplication(int port) {
    applicationPort = port;
  }

  int applicationPort() {
    return applicationPort;
  }

  Jvm start(Jvm.Program program, List<String> args, Map<String, String> env, Path log, int admin) {
    var jvm = new Jvm(program, args, env, log, admin);
    processes.add(jvm);
    return jvm;
  }

  private void createNamespace(String name) {
    var namespace = new NamespaceBuilder().withNewMetadata().withName(name).endMetadata();
    client().resource(namespace.build()).create();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      processes.forEach(Jvm::kill);
      service.close();
      application.close();
      api.close();
      Local.deleteTree(folder);
    }
  }
}
