package dev.penstock.operator.admission;

import static dev.penstock.operator.admission.Reviews.YAML;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

/**
 * A golden case is a folder with {@code pod.yaml}, perhaps {@code namespace-labels.yaml}, and
 * {@code expected.yaml}. Run with {@code -Dgolden.update} to write the last anew, then read the
 * diff.
 */
class PodInjectorTest {
  private static final String POD =
      """
      metadata:
        labels: {penstock.dev/inject: "true"}
      spec:
        containers:
        - name: web
          ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
      """;

  static List<Path> cases() throws IOException {
    try (var folders = Files.list(Project.file("operator/src/test/resources/injection"))) {
      return folders.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void injectsOnceAndChangesNothingElse(Path folder) throws IOException {
    JsonNode pod = YAML.readTree(folder.resolve("pod.yaml").toFile());
    Path labelsFile = folder.resolve("namespace-labels.yaml");
    Map<String, String> labels =
        Files.exists(labelsFile)
            ? YAML.readValue(labelsFile.toFile(), new TypeReference<>() {})
            : Map.of();

    JsonNode response = Reviews.inject(pod, labels);
    JsonNode injected = Reviews.patched(pod, response);

    ObjectNode outcome = YAML.createObjectNode();
    outcome.set("warnings", response.get("warnings"));
    outcome.set("pod", injected);
    String actual =
        YAML.writer()
            .withFeatures(
                YAMLWriteFeature.MINIMIZE_QUOTES, YAMLWriteFeature.ALWAYS_QUOTE_NUMBERS_AS_STRINGS)
            .writeValueAsString(outcome);
    if (System.getProperty("golden.update") != null) {
      Files.writeString(folder.resolve("expected.yaml"), actual);
    }
    assertThat(folder.resolve("expected.yaml")).hasContent(actual);

    JsonNode again = Reviews.inject(injected, labels);
    assertThat(again.path("allowed").asBoolean(false)).isTrue();
    assertThat(again.has("patch")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {metadata: {labels: {penstock.dev/inject: enabled}}}                 | write "true", "library" or "false"
          {spec: {hostNetwork: true}}                                          | remove hostNetwork
          {spec: {os: {name: windows}}}                                        | only on Linux
          {spec: {containers: [{ports: [{name: https, containerPort: 443}]}]}} | no port to throttle
          {metadata: {annotations: {penstock.dev/ports: " "}}}                 | is empty
          {metadata: {annotations: {penstock.dev/ports: htp}}}                 | lists "htp"
          {metadata: {annotations: {penstock.dev/ports: dns}}}                 | lists "dns"
          {metadata: {annotations: {penstock.dev/ports: "65536"}}}             | lists "65536"
          {metadata: {annotations: {penstock.dev/ports: "none,http"}}}         | lists "none"
          {metadata: {annotations: {penstock.dev/ports: "7190"}}}              | port 7190 is the enforcer's
          {metadata: {annotations: {penstock.dev/capture: iptables}}}          | write redirect, port-name or auto
          {metadata: {annotations: {penstock.dev/cpu-limit: lots}}}            | write a quantity
          {metadata: {annotations: {penstock.dev/memory-limit: 256m}}}         | 128Mi or more
          {metadata: {annotations: {penstock.dev/cpu-request: "2", penstock.dev/cpu-limit: "1"}}} | more than its limit
          {metadata: {annotations: {penstock.dev/capture: port-name, penstock.dev/ports: "81"}}}  | port 81 has no name
          {spec: {initContainers: [{name: penstock}]}}                         | rename that container
          {spec: {volumes: [{name: penstock-policies}]}}                       | rename that volume
          {spec: {containers: [{ports: [{name: http, containerPort: 80}], livenessProbe: {httpGet: {port: 80, scheme: HTTPS}}}]}} | cannot read TLS
          """)
  void rejectsWithWhatToChange(String change, String message) throws IOException {
    JsonNode response = Reviews.inject(podWith(change), Map.of());

    assertThat(response.path("allowed").asBoolean(false)).isFalse();
    assertThat(response.at("/status/message").asString("")).contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          livenessProbe: {httpGet: {port: http}}                                       | /probes/web-liveness
          livenessProbe: {httpGet: {port: declared-nowhere, path: /own}}               | /own
          livenessProbe: {httpGet: {port: 8080, path: null, host: null, scheme: null}} | /probes/web-liveness
          livenessProbe: {grpc: {port: 8080, service: null}, timeoutSeconds: null}     | /probes/web-liveness
          livenessProbe: null, lifecycle: {preStop: {httpGet: {port: admin}}}          | ''
          env: null, volumeMounts: null, resources: {limits: {cpu: 0.5, memory: 1e9}}  | ''
          """)
  void admitsAnOddButLegalContainer(String fields, String probePath) throws IOException {
    var pod =
        podWith(
            "{spec: {containers: [{name: web, ports: [{name: http, containerPort: 8080}], %s}]}}"
                .formatted(fields));

    var injected = Reviews.patched(pod, Reviews.inject(pod, Map.of()));

    assertThat(injected.at("/spec/containers/0/livenessProbe/httpGet/path").asString(""))
        .isEqualTo(probePath);
    assertThat(injected.at("/spec/containers/0/resources"))
        .isEqualTo(pod.at("/spec/containers/0/resources"));
  }

  @Test
  void takesNullForAbsentAndANumberForAQuantity() throws IOException {
    var pod =
        podWith(
            """
            metadata: {annotations: null}
            spec:
              initContainers: null
              volumes: null
              hostNetwork: null
              os: null
              securityContext: {runAsUser: null}
              resources: {requests: {cpu: 0.5, memory: null}, limits: {cpu: 2, memory: 1073741824}}
              containers:
              - name: web
                ports:
                - {name: http, containerPort: 8080, protocol: null, hostPort: null}
                - {name: null, containerPort: 8080}
            """);

    var injected =
        Reviews.patched(pod, Reviews.inject(pod, Map.of(), "--enforcer-capture=port-name"));

    assertThat(injected.at("/metadata/annotations").path(PodAnnotations.TAKEN_PORTS).asString())
        .isEqualTo("http=8080");
    assertThat(injected.at("/spec/initContainers/0/securityContext").has("runAsUser")).isFalse();
    assertThat(injected.at("/spec/resources"))
        .isEqualTo(
            YAML.readTree(
                "{requests: {cpu: 550m, memory: null}, limits: {cpu: 3000m, memory: 1280Mi}}"));
  }

  @Test
  void doesNotRepeatAStoreUrlGivenInPlaceOfASecret() throws IOException {
    var pod = podWith("{metadata: {annotations: {penstock.dev/store-secret: 'redis://:pw1@db'}}}");

    assertThat(Reviews.inject(pod, Map.of()).at("/status/message").asString(""))
        .contains("name of a Secret")
        .doesNotContain("pw1");
  }

  @ParameterizedTest
  @CsvSource({
    "privileged, auto,      '',       redirect",
    "baseline,   auto,      '',       port-name",
    "restricted, auto,      '',       port-name",
    "privileged, port-name, '',       port-name",
    "privileged, port-name, redirect, redirect",
  })
  void choosesCaptureByPodThenInstallationThenNamespace(
      String level, String installed, String annotated, String expected) throws IOException {
    var pod =
        podWith(
            annotated.isEmpty()
                ? "{}"
                : "{metadata: {annotations: {penstock.dev/capture: " + annotated + "}}}");
    var labels = Map.of("pod-security.kubernetes.io/enforce", level);

    var injected =
        Reviews.patched(pod, Reviews.inject(pod, labels, "--enforcer-capture=" + installed));

    assertThat(injected.at("/metadata/annotations").path(PodAnnotations.INJECTED).asString(""))
        .isEqualTo(expected);
  }

  @Test
  void aCopiedAnnotationDoesNotPassForAnEnforcer() throws IOException {
    var pod = podWith("{metadata: {annotations: {penstock.dev/injected: redirect}}}");

    var injected = Reviews.patched(pod, Reviews.inject(pod, Map.of()));

    assertThat(injected.at("/spec/initContainers/1/name").asString("")).isEqualTo("penstock");
  }

  @Test
  void addsEachPullSecretOnce() throws IOException {
    var pod = podWith("{spec: {imagePullSecrets: [{name: a}]}}");

    var response =
        Reviews.inject(pod, Map.of(), "--enforcer-pull-secret=a", "--enforcer-pull-secret=b");

    assertThat(
            Reviews.patched(pod, response).at("/spec/imagePullSecrets").findValuesAsString("name"))
        .containsExactly("a", "b");
  }

  @Test
  void warnsOfAMeshThatRedirectsToo() throws IOException {
    var response =
        Reviews.inject(podWith("{spec: {initContainers: [{name: istio-proxy}]}}"), Map.of());

    assertThat(response.at("/warnings/0").asString("")).startsWith("istio-proxy redirects");
  }

  @Test
  void aMeshProxysOwnPortIsNotTheApplications() throws IOException {
    String mesh = "{name: istio-proxy, ports: [{name: http-envoy-prom, containerPort: 15090}]}";
    String pod = "{spec: {containers: [{ports: [{name: %s, containerPort: 8080}]}, %s]}}";

    assertThat(injected(pod.formatted("http", mesh)).at("/spec/initContainers/0/args"))
        .map(JsonNode::asString)
        .containsExactly("8080=7200");
    assertThat(rejection(pod.formatted("web", mesh))).contains("no port to throttle");
  }

  @ParameterizedTest
  @CsvSource({"Always, 2", "Never, 1", "OnFailure, 1", "null, 1"})
  void onlyAnInitContainerThatAlwaysRestartsHasPortsToThrottle(String restartPolicy, int ports)
      throws IOException {
    String init =
        "{name: a, restartPolicy: %s, ports: [{name: http-a, containerPort: 9000}]}"
            .formatted(restartPolicy);
    JsonNode pod = injected("{spec: {initContainers: [" + init + "]}}");

    assertThat(pod.at("/spec/initContainers/0/args")).hasSize(ports);
  }

  @Test
  void aGrpcProbeKeepsTheSlashThatItsServiceBeginsWith() throws IOException {
    JsonNode pod =
        injected(
            """
            spec:
              containers:
              - name: web
                ports: [{name: grpc, containerPort: 8080}]
                readinessProbe: {grpc: {port: 8080, service: /ready}}
            """);

    assertThat(pod.at("/spec/initContainers/1/args"))
        .map(JsonNode::asString)
        .contains("--probe=web-readiness=grpc://$(POD_IP):8080//ready");
  }

  @Test
  void aTakenNameMayNotStayOnAnotherPortWhereServicesWouldFindItFirst() throws IOException {
    for (String ports : List.of("http", "8080", "9113", "8080,9113")) {
      String pod =
          """
        metadata: {annotations: {penstock.dev/capture: port-name, penstock.dev/ports: "%s"}}
        spec:
          containers:
          - {name: web, ports: [{name: http, containerPort: 8080}]}
          - {name: exporter, ports: [{name: http, containerPort: 9113}]}
        """
              .formatted(ports);

      assertThat(rejection(pod)).as(ports).contains("a port named http");
    }
  }

  @Test
  void aHostPortLeadsToTheSidecarThatTookItsName() throws IOException {
    JsonNode pod =
        injected(
            """
            metadata: {annotations: {penstock.dev/capture: port-name}}
            spec:
              containers:
              - ports: [{name: http, containerPort: 8080, hostPort: 80}]
                readinessProbe: {httpGet: {port: http}}
            """);

    assertThat(pod.at("/spec/containers/0/ports"))
        .isEqualTo(YAML.readTree("[{containerPort: 7200, hostPort: 80}]"));
    assertThat(pod.at("/spec/containers/0/readinessProbe/httpGet/port").asInt(0)).isEqualTo(8080);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {requests: {cpu: 100m, memory: 128Mi}}  | {requests: {cpu: 150m, memory: 224Mi}}
          {limits: {cpu: '2', memory: 1Gi}}       | {limits: {cpu: 3000m, memory: 1280Mi}}
          {requests: {memory: 1G}, limits: {hugepages-2Mi: 4Mi}} | {requests: {memory: '1100663296'}, limits: {hugepages-2Mi: 4Mi}}
          {}                                      | {}
          """)
  void aBudgetForTheWholePodGrowsByTheSidecars(String before, String after) throws IOException {
    assertThat(injected("{spec: {resources: " + before + "}}").at("/spec/resources"))
        .isEqualTo(YAML.readTree(after));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{", "[]", "{\"request\": {\"object\": 1}}"})
  void answersAnythingButAReviewWith400(String body) {
    assertThat(Reviews.post("/inject", body, Map.of()).status()).isEqualTo(400);
  }

  private static JsonNode injected(String change) throws IOException {
    JsonNode pod = podWith(change);
    return Reviews.patched(pod, Reviews.inject(pod, Map.of()));
  }

  private static String rejection(String change) throws IOException {
    return Reviews.inject(podWith(change), Map.of()).at("/status/message").asString("");
  }

  /** The plain pod, with the given fields of its metadata and spec replaced. */
  private static JsonNode podWith(String change) throws IOException {
    var pod = (ObjectNode) YAML.readTree(POD);
    YAML.readTree(change)
        .forEachEntry((part, fields) -> pod.withObjectProperty(part).setAll((ObjectNode) fields));
    return pod;
  }

  @Test
  void aPodWithTooManyValuesToParseIsRefused() throws IOException {
    ObjectNode pod = Reviews.JSON.createObjectNode();
    ArrayNode tolerations = pod.withArray("/spec/tolerations");
    IntStream.range(0, 500_000).forEach(_ -> tolerations.addObject());

    JsonNode response = Reviews.inject(pod, Map.of());

    assertThat(response.path("allowed").asBoolean(true)).isFalse();
    assertThat(response.at("/status/message").asString("")).contains("too many values");
  }
}
