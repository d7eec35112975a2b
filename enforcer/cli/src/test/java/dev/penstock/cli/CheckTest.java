package dev.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckTest {
  private static final String GOOD =
      Workspace.policy("name: a, rate: {scope: Cluster, total: {limit: 5, per: 1s}}");

  @TempDir Path folder;
  private Workspace here;

  @BeforeEach
  void open() {
    here = new Workspace(folder);
  }

  @Test
  void reportsEveryErrorOfEveryFile() {
    here.write("a/one.yaml", GOOD.replace("5", "5m").replace("scope", "scop"));
    here.write("b/two.yml", GOOD.replace("1s}}", "1s}"));
    here.write("c/good.yaml", GOOD);
    Run run = here.penstock("check ./");
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out().lines())
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .isEqualTo(
                        "a/one.yaml:8: spec.limits[0].rate.scop: unknown field; did you mean \"scope\"?"),
            line -> assertThat(line).startsWith("a/one.yaml:8: spec.limits[0].rate.total.limit: "),
            line -> assertThat(line).startsWith("b/two.yml:9: not valid YAML").contains("line 8"),
            line -> assertThat(line).isEqualTo("2 policies checked: 3 errors, 0 warnings."));
  }

  @Test
  void passesOverWhatElseARepositoryHolds() throws IOException {
    here.write("base/shop.yaml", GOOD);
    here.write("values.yaml", "replicas: 3");
    here.write("tsconfig.json", "// not even JSON\n{,}");
    here.write(".git/broken.yaml", GOOD + "oops");
    here.write("chart/Chart.yaml", "name: chart");
    here.write("chart/templates/shop.yaml", GOOD.replace("5", "{{ .Values.limit }}"));
    here.write("prod/kustomization.yaml", "patches:\n- path: dry.yaml\nresources: [../base]\n");
    here.write("prod/dry.yaml", GOOD.replaceFirst("(?s)spec:.*", "spec: {mode: DryRun}"));
    Files.createSymbolicLink(folder.resolve("base/loop"), folder);
    assertThat(here.penstock("check ./ ./base/shop.yaml"))
        .isEqualTo(
            new Run(
                0,
                """
                chart/templates/shop.yaml: skipped; check the output of helm template instead
                prod/dry.yaml: skipped; check the output of kustomize build instead
                1 policy checked: 0 errors, 0 warnings.
                """,
                ""));
  }

  @Test
  void onlyAKustomizationsPatchesAreSkipped() {
    here.write("kustomization.yaml", "patches:\n- path: dry.yaml\nresources:\n- shop.yaml\n");
    here.write("shop.yaml", GOOD.replace("scope", "scop"));
    assertThat(here.penstock("check ./").status()).isEqualTo(1);
  }

  @Test
  void aFileThatIsNamedIsNeverSkipped() {
    here.write("empty.yaml", "");
    assertThat(here.penstock("check ./empty.yaml").out()).startsWith("empty.yaml:1: is empty\n");
  }

  @Test
  void warningsFailOnlyWhenAskedTo() {
    here.write("p.yaml", GOOD.replace("1s", "1d"));
    Run run = here.penstock("check ./p.yaml");
    assertThat(run.status()).isZero();
    assertThat(run.out())
        .startsWith("p.yaml:8: warning: spec.limits[0].rate.total.per: without a store");
    assertThat(here.penstock("check --strict ./p.yaml").status()).isEqualTo(1);
    assertThat(here.penstock("check --strict --has-store ./p.yaml").status()).isZero();
  }

  @Test
  void warnsOfTwoPoliciesOfOneNameInOneFolder() {
    here.write("a.yaml", GOOD);
    here.write("b.yaml", GOOD);
    here.write("c.yaml", GOOD.replace("{name: shop}", "{name: shop, namespace: other}"));
    here.write("staging/a.yaml", GOOD);
    assertThat(here.penstock("check ./").out())
        .startsWith("b.yaml:3: warning: metadata.name: the policy at a.yaml:3 has it too")
        .endsWith("4 policies checked: 0 errors, 1 warning.\n");
  }

  @Test
  void anUnusableCallExitsWithTwo() {
    assertThat(here.penstock("check ./gone"))
        .isEqualTo(new Run(2, "", "penstock: gone: no such file or folder\n"));
    assertThat(here.penstock("check").status()).isEqualTo(2);
    assertThat(here.penstock("chek").err()).contains("Did you mean: penstock check");
  }

  @Test
  void theSchemaHasNothingThatOnlyKubernetesKnows() {
    assertThat(here.penstock("schema").out())
        .contains("\"const\" : \"ThrottlePolicy\"", "\"additionalProperties\" : false", "maxDelay")
        .contains("\"type\" : [ \"integer\", \"string\" ]")
        .doesNotContain("x-kubernetes", "observedGeneration");
  }
}
