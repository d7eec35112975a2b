package dev.penstock.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

class ChartTest {
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final String CHART = Project.file("charts/penstock").toString();
  private static final String IMAGE = "--set=image.repository=registry.example:5000/penstock";
  private static final String EVERYTHING =
      "--set=networkPolicy.enabled=true,monitoring.podMonitor=true,monitoring.alerts=true,monitoring.dashboard=true";

  @Test
  void passesStrictLint() {
    assertThat(helm("lint", "--strict", CHART, IMAGE, EVERYTHING)).contains("0 chart(s) failed");
  }

  @Test
  void rendersTheSameEveryTimeAndFromItsPackage(@TempDir Path folder) {
    helm("package", CHART, "--destination=" + folder);
    String packaged = folder.resolve("penstock-" + version() + ".tgz").toString();

    assertThat(helm("template", "penstock", packaged, IMAGE, EVERYTHING))
        .isEqualTo(helm("template", "penstock", CHART, IMAGE, EVERYTHING))
        .doesNotContain("caBundle:");
  }

  @Test
  void runsTheImageOfThisVersion() throws IOException {
    JsonNode operator = one("Deployment", render()).at("/spec/template/spec/containers/0");

    String image = "registry.example:5000/penstock:" + version();
    assertThat(operator.path("image").asString("")).isEqualTo(image);
    assertThat(operator.path("args").toString()).contains("--enforcer-image=" + image);
  }

  @Test
  void holdsEveryCrdAndKeepsItAtUninstall() throws IOException {
    assertThat(all("CustomResourceDefinition", render()))
        .hasSize(Project.file("crds/src/main/resources/crds").toFile().list().length)
        .allSatisfy(
            crd ->
                assertThat(crd.findValuesAsString("helm.sh/resource-policy"))
                    .containsExactly("keep"));
  }

  @Test
  void watchingSomeNamespacesGivesNoRightsAndNoWebhookElsewhere() throws IOException {
    List<JsonNode> objects = render("--set=watchNamespaces={shop,blog}");

    assertThat(one("ClusterRoleBinding", objects).at("/roleRef/name").asString(""))
        .isEqualTo("penstock");
    assertThat(
            all("RoleBinding", objects)
                .filter(
                    binding -> binding.at("/roleRef/name").asString("").equals("penstock-serve")))
        .extracting(binding -> binding.at("/metadata/namespace").asString(""))
        .containsExactlyInAnyOrder("shop", "blog");
    for (String kind : List.of("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")) {
      assertThat(one(kind, objects).findValue("namespaceSelector").toString())
          .contains("\"operator\":\"In\",\"values\":[\"shop\",\"blog\"]");
    }
  }

  @Test
  void carriesTheMonitoringFilesUnchanged() throws IOException {
    List<JsonNode> objects = render(EVERYTHING);

    assertThat(one("PrometheusRule", objects).get("spec"))
        .isEqualTo(YAML.readTree(Project.read("charts/penstock/monitoring/alerts.yaml")));
    assertThat(one("ConfigMap", objects).at("/data/penstock.json").asString(""))
        .isEqualTo(Project.read("charts/penstock/monitoring/dashboard.json"));
    assertThat(all("PodMonitor", objects)).hasSize(2);
    assertThat(all("PodMonitor", render())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "image.repository=,                    set image.repository",
    "image.repository=penstock:1,          /image/repository",
    "watchNamespace={shop},                watchNamespace",
    "enforcer.capture=iptables,            /enforcer/capture",
    "enforcer.resources.limits.memory=256m, /enforcer/resources/limits/memory",
  })
  void refusesAMistakenValue(String value, String complaint) {
    Programs.require("helm"); // Outside the assertion, which would catch the skip.

    assertThatThrownBy(() -> render("--set=" + value))
        .satisfies(
            failure ->
                assertThat(failure.getMessage().split(" failed: ", 2)[1]).contains(complaint));
  }

  @Test
  void alertsFireOnTroubleOnly() {
    String tests = Project.file("charts/src/test/resources/alerts-test.yaml").toString();

    assertThat(run("promtool", "test", "rules", tests)).contains("SUCCESS");
  }

  private static String version() {
    return Project.read("pom.xml").replaceFirst("(?s).*?<version>(.*?)</version>.*", "$1");
  }

  private static List<JsonNode> render(String... values) throws IOException {
    var arguments =
        Stream.concat(Stream.of("template", "penstock", CHART, IMAGE), Stream.of(values));
    return YAML.readerFor(JsonNode.class)
        .<JsonNode>readValues(helm(arguments.toArray(String[]::new)))
        .readAll();
  }

  private static Stream<JsonNode> all(String kind, List<JsonNode> objects) {
    return objects.stream().filter(object -> object.path("kind").asString("").equals(kind));
  }

  private static JsonNode one(String kind, List<JsonNode> objects) {
    List<JsonNode> found = all(kind, objects).toList();
    assertThat(found).hasSize(1);
    return found.getFirst();
  }

  private static String helm(String... arguments) {
    return run("helm", arguments);
  }

  private static String run(String program, String... arguments) {
    var line = Stream.concat(Stream.of(Programs.require(program).toString()), Stream.of(arguments));
    return Command.run(line.toList(), Map.of("KUBECONFIG", "/dev/null"), "");
  }
}
