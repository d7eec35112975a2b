package dev.penstock.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.io.TempDir;

/** One installation on a real kubelet, from {@code helm install} to {@code helm uninstall}. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NodeTest {
  private static final String ANYONE = "X-Tenant: anyone";
  private static final String CLOSED =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: closed}
      spec:
        selector: {matchLabels: {app: shop}}
        limits: [{name: all, rate: {scope: Pod, total: {limit: 0, per: 1s}}}]
      """;
  private static final String INVALID = CLOSED.replace("limit: 0", "limit: 30m");

  private static final Node node = new Node();
  private static final Shop plain = new Shop(node, "default");
  private static final Shop locked = new Shop(node, "locked");
  private static final List<Shop> shops = List.of(plain, locked);

  @TempDir static Path work;
  private static boolean started;

  @RegisterExtension
  static final TestExecutionExceptionHandler showCluster =
      (context, failure) -> {
        System.err.println(Installation.describe(node));
        throw failure;
      };

  @BeforeAll
  static void install() throws Exception {
    Node.assumePossible();
    started = true;
    Installation.setUp(node, work);
    node.kubectl("create namespace locked");
    node.kubectl("label namespace locked pod-security.kubernetes.io/enforce=restricted");
  }

  @AfterAll
  static void tearDown() {
    if (started) {
      node.close();
    }
  }

  @Test
  @Order(1)
  void aLabelAndAPolicyThrottleAnUnchangedServer() {
    // The API server learns of the operator's CA and endpoints a moment after its pods are ready.
    eventually(
        () ->
            assertThatThrownBy(() -> node.apply("--dry-run=server", INVALID))
                .hasMessageContaining("30M"));
    shops.forEach(shop -> shop.apply(Shop.manifest("shop.yaml")));
    locked.addLabel();
    Installation.followGuide(node, "kubectl patch");
    shops.forEach(shop -> shop.apply(Shop.manifest("policy.yaml")));
    for (Shop shop : shops) {
      shop.awaitRollout();
      shop.awaitReady("shop");
      assertThat(
              Stream.of("acme", "acme", "acme", "globex")
                  .map(tenant -> shop.get("/login", "X-Tenant: " + tenant)))
          .containsExactly(200, 200, 429, 200);
      String caller = node.run("curl", "-sS", "--noproxy", "*", shop.url());
      assertThat(caller)
          .as("the peer that the application sees")
          .isEqualTo(shop.pod(".status.podIP"));
    }
    assertThat(plain.pod(".spec.initContainers[*].name")).isEqualTo("penstock-redirect penstock");
    assertThat(locked.pod(".spec.initContainers[*].name")).isEqualTo("penstock");
    for (Shop shop : shops) {
      eventually(
          () ->
              assertThat(shop.kubectl("get throttlepolicies"))
                  .containsPattern("shop +Enforce +True +1/1 +1 "));
      eventually(
          () ->
              assertThat(shop.kubectl("get throttleviolations"))
                  .containsPattern("shop +login +acme +Enforce +1 "));
    }
  }

  @Test
  @Order(2)
  void whatCannotWorkFailsAtApply() {
    assertThatThrownBy(() -> plain.apply(INVALID))
        .hasMessageContaining("spec.limits[0].rate.total.limit");
    assertThatThrownBy(
            () -> plain.kubectl("run portless --image=web:test -l penstock.dev/inject=true"))
        .hasMessageContaining("no port to throttle");
  }

  @Test
  @Order(2)
  void aPodWithTheLibraryGetsTheVolumesAndNoSidecar() {
    String pod =
        plain.kubectl(
            "run jvm --image=web:test -l penstock.dev/inject=library --dry-run=server -o yaml");

    assertThat(pod)
        .contains("mountPath: /var/run/penstock/policies")
        .doesNotContain("initContainers");
  }

  @Test
  @Order(3)
  void aServiceThatGoesAroundTheEnforcerIsReported() {
    locked.kubectl("expose deployment shop --name=direct --port=8080");
    eventually(
        () ->
            assertThat(locked.kubectl("get throttlepolicy shop"))
                .contains("False", "Service direct (set targetPort 8080 to http)"));
    locked.kubectl("delete service direct");
    locked.awaitReady("shop");
  }

  @Test
  @Order(4)
  void probesPassWhileEveryRequestIsRefused() {
    String readySince = ".status.conditions[?(@.type==\"Ready\")].lastTransitionTime";
    for (Shop shop : shops) {
      String since = shop.pod(readySince);
      shop.apply(CLOSED);
      shop.awaitReady("closed");
      assertThat(shop.get("/", "User-Agent: kube-probe/1.34")).isEqualTo(429);

      long before = probesSeenBy(shop);
      eventually(() -> assertThat(probesSeenBy(shop)).isGreaterThan(before + 5));

      assertThat(shop.pod(readySince)).isEqualTo(since);
      assertThat(shop.pod(".status.containerStatuses[0].restartCount")).isEqualTo("0");
      shop.kubectl("delete throttlepolicy closed");
      eventually(() -> assertThat(shop.get("/", ANYONE)).isEqualTo(200));
    }
  }

  @Test
  @Order(5)
  void anEnforcersTokenReadsItsConfigMapAndNothingElse() {
    String asPod = " --token=" + plain.inEnforcer("cat /var/run/penstock/api/token");

    assertThat(plain.kubectl("get configmap penstock-policies -o name" + asPod)).isNotEmpty();
    assertThatThrownBy(() -> locked.kubectl("get configmap penstock-policies" + asPod))
        .hasMessageContaining("Forbidden");

    List<String> gained = new ArrayList<>(rights(plain.kubectl("auth can-i --list" + asPod)));
    gained.removeAll(
        rights(plain.kubectl("auth can-i --list --as=system:serviceaccount:other:default")));
    assertThat(gained).containsExactly("configmaps [] [penstock-policies] [get list watch]");
  }

  @Test
  @Order(6)
  void aJobFindsItsEnforcerReadyAndStillCompletes() {
    plain.apply(Shop.manifest("job.yaml"));

    plain.kubectl("wait job/once --for=condition=Complete --timeout=3m");
  }

  @Test
  @Order(7)
  void theEnforcerUsesItsAotCache() {
    assertThat(plain.inEnforcer("cat /opt/penstock/enforcer.args")).contains("-XX:AOTCache=");
    // With AOTMode=on a cache that does not fit ends the JVM.
    assertThat(plain.inEnforcer("java -XX:AOTMode=on @/opt/penstock/enforcer.args --help"))
        .contains("check");
  }

  @Test
  @Order(8)
  void aRollingUpdateAndAnUpgradeFailNoRequest() {
    List<Shop.Load> loads = shops.stream().map(shop -> shop.load(work, 4, 20)).toList();

    // From here on the operator has only the rights that it gets for named namespaces.
    Installation.upgrade(
        node,
        "enforcer.resources.requests.cpu=60m,watchNamespaces={default,locked},networkPolicy.enabled=true");
    // Until the old replicas are gone, either may inject.
    eventually(() -> assertThat(operators()).hasSize(2));
    shops.forEach(shop -> shop.kubectl("rollout restart deployment/shop"));
    shops.forEach(Shop::awaitRollout);

    for (Shop.Load load : loads) {
      assertThat(load.stop())
          .containsPattern("\\d{3,} requests in")
          .doesNotContain("Socket errors", "Non-2xx");
    }
    for (Shop shop : shops) {
      assertThat(shop.pod(".spec.initContainers[0].resources.requests.cpu")).isEqualTo("60m");
      shop.awaitReady("shop");
    }
  }

  @Test
  @Order(9)
  void theChartsRolesAreEnoughForHoldsEventsAndUsers() {
    String put =
        """
        exec 3<>/dev/tcp/127.0.0.1/7191
        printf 'PUT /v1/pools/shop/uploads/holds/a HTTP/1.0\\r\\nContent-Length: 10\\r\\n\\r\\n{"size":1}' >&3
        read -r status <&3 && echo "$status"
        """;
    eventually(
        () ->
            assertThat(
                    node.run(
                        "kubectl",
                        "exec",
                        "deployment/shop",
                        "-c",
                        "nginx",
                        "--",
                        "bash",
                        "-c",
                        put))
                .containsPattern(" 20[01] "));
    assertThat(plain.kubectl("get throttleholds")).contains("uploads");
    assertThat(plain.kubectl("get events --field-selector=involvedObject.kind=ThrottlePolicy"))
        .contains("login");

    plain.kubectl("create rolebinding viewer --clusterrole=view --user=viewer");
    plain.kubectl("create rolebinding editor --clusterrole=edit --user=editor");
    eventually(
        () -> plain.kubectl("get throttlepolicies,throttleviolations,throttleholds --as=viewer"));
    assertThatThrownBy(() -> plain.kubectl("delete throttleholds --all --as=viewer"))
        .hasMessageContaining("Forbidden");
    eventually(() -> plain.kubectl("delete throttleholds --all --as=editor"));
  }

  @Test
  @Order(10)
  void everyShippedQueryFindsRealSeries() throws Exception {
    List<String> unanswered = Prometheus.shippedQueries();
    assertThat(unanswered).hasSizeGreaterThan(20);
    try (var prometheus = new Prometheus(node, work)) {
      eventually(
          () -> {
            unanswered.removeIf(prometheus::hasDataFor);
            assertThat(unanswered).isEmpty();
          });
    }
  }

  @Test
  @Order(11)
  void withoutTheOperatorLimitsGoOnAndTheConfigMapCanBeEdited() {
    scaleOperator(0);
    eventually(() -> assertThat(operators()).isEmpty());
    assertThat(Stream.generate(() -> plain.get("/login", "X-Tenant: initech")).limit(3))
        .containsExactly(200, 200, 429);

    String configMap = plain.kubectl("get configmap penstock-policies -o json");
    node.feed(configMap.replace("/login", "/elsewhere"), "kubectl", "replace", "-f", "-");
    eventually(() -> assertThat(plain.get("/login", "X-Tenant: initech")).isEqualTo(200));

    plain.kubectl("run unlabelled --image=web:test --dry-run=server");
    assertThatThrownBy(
            () -> plain.kubectl("run labelled --image=web:test -l penstock.dev/inject=true"))
        .hasMessageContaining("inject.penstock.dev");

    plain.apply(INVALID);
    scaleOperator(1);
    plain.kubectl("wait throttlepolicy/closed --for=condition=Stalled --timeout=3m");
  }

  @Test
  @Order(12)
  void uninstallingKeepsPoliciesAndBlocksNothing() {
    node.run("helm", "uninstall", "penstock", "--namespace=" + Installation.NAMESPACE, "--wait");

    assertThat(locked.kubectl("get throttlepolicies -o name")).endsWith("/shop");
    assertThat(Stream.generate(() -> locked.get("/login", "X-Tenant: hooli")).limit(3))
        .containsExactly(200, 200, 429);
    node.kubectl("delete namespace locked --wait=false");
    Installation.followGuide(node, "kubectl delete crd");
    node.kubectl("wait namespace/locked --for=delete --timeout=3m");
  }

  private static long probesSeenBy(Shop shop) {
    return shop.kubectl("logs deployment/shop -c nginx").lines().filter("probed"::equals).count();
  }

  private static List<String> rights(String table) {
    return table.lines().map(line -> line.strip().replaceAll(" +", " ")).toList();
  }

  private static List<String> operators() {
    return node.kubectl("get pods -o name --namespace=" + Installation.NAMESPACE).lines().toList();
  }

  private static void scaleOperator(int replicas) {
    node.kubectl(
        "scale deployment penstock --replicas="
            + replicas
            + " --namespace="
            + Installation.NAMESPACE);
  }

  private static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .ignoreExceptionsInstanceOf(IllegalStateException.class)
        .atMost(Duration.ofMinutes(3))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(500))
        .untilAsserted(assertion);
  }
}
