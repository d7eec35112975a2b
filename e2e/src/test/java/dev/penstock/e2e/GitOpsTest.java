package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.allowing;
import static dev.penstock.e2e.Shop.eventually;
import static dev.penstock.e2e.Shop.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Programs;
import dev.penstock.testkit.Project;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class GitOpsTest {
  private static final String HEALTH = "resource.customizations.health.penstock.dev_ThrottlePolicy";

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void theExampleRepositoryAppliesAndNeverDrifts() {
    Guide guide = Guide.of("guides/gitops.md", shared);
    assertThat(guide.steps()).hasSize(2);
    try (Sandbox staging = shared.cluster().sandbox("staging");
        Sandbox production = shared.cluster().sandbox("production");
        Sandbox argo = shared.cluster().sandbox("argocd")) {
      guide.run(0);
      staging.awaitReady("shop");

      assertThat(Shop.status(staging).path("mode").asString("")).isEqualTo("DryRun");
      assertThat(Shop.status(production).path("mode").asString("")).isEqualTo("Enforce");
      JsonNode metadata = production.policy("shop").path("metadata");
      assertThat(metadata.has("finalizers")).isFalse();
      assertThat(metadata.path("managedFields"))
          .map(
              owner ->
                  owner.path("manager").asString("") + "/" + owner.path("subresource").asString(""))
          .containsExactlyInAnyOrder("kubectl/", "penstock-operator/status");
      assertThat(guide.run(0)).contains("shop unchanged");
      assertThat(production.policy("shop").path("metadata")).isEqualTo(metadata);

      argo.kubectl("create", "configmap", "argocd-cm");
      guide.run(1);
      assertThat(argo.kubectl("get", "configmap/argocd-cm", "--output=yaml")).contains(HEALTH);
    }
  }

  @Test
  void everyExampleBecomesReady() {
    Sandbox sandbox = shared.sandbox();
    sandbox.kubectl("apply", "--filename", Project.file("examples").toString());
    assertThat(sandbox.kubectl("wait", "--for=condition=Ready", "tp", "--all", "--timeout=90s"))
        .contains("incident condition met");
  }

  @Test
  void yamlAsPeopleSaveItIsTheSameLimit() {
    Sandbox shop = shared.sandbox();
    shop.apply(policy("shop", allowing("api", 100)));
    shop.awaitReady("shop");
    String revision = Shop.status(shop).at("/limits/0/revision").asString("");

    shop.apply(
        "\uFEFF# Saved on Windows\r\n"
            + policy("shop", allowing("api", "\"100\"")).replace("\n", "\r\n"));
    shop.awaitReady("shop");
    shop.apply(shop.kubectl("get", "throttlepolicies", "--output=yaml"));

    assertThat(Shop.status(shop).at("/limits/0/revision").asString("")).isEqualTo(revision);
  }

  @Test
  void aPolicyShowsAsDisabledWhenItExpiresThoughNothingElseHappens() {
    Sandbox shop = shared.sandbox();
    shop.apply(
        policy("shop", allowing("api", 1))
            + "  expiresAt: \""
            + Instant.now().plusSeconds(2)
            + '"');

    eventually().until(() -> Shop.status(shop).path("mode").asString("").equals("Disabled"));
  }

  @Test
  void argoCdReadsEachStateThatTheOperatorWrites() {
    Programs.require("lua5.1");
    Sandbox shop = shared.sandbox();
    shop.apply(policy("shop", allowing("api", 1)));
    shop.awaitReady("shop");
    var ready = (ObjectNode) shop.policy("shop");
    assertThat(health(ready)).isEqualTo("Healthy: The selector picks no ready pod");

    ready.withObject("metadata").put("generation", 2);
    assertThat(health(ready)).startsWith("Progressing: Waiting for the operator");
    assertThat(health(ready.without("status"))).startsWith("Progressing: Waiting for the operator");

    shop.setReady(shop.createPod("shop", true), true);
    eventually()
        .until(() -> health(shop.policy("shop")).matches("Progressing: .* waiting for shop-1"));

    shop.apply(policy("shop", allowing("api", "30m")));
    eventually().until(() -> health(shop.policy("shop")).startsWith("Degraded: spec.limits[0]"));
  }

  /** Argo CD gives the script the object, and by default hardly any library. */
  private static String health(JsonNode policy) {
    String patch = Project.read("examples/gitops/argocd-health.yaml");
    String script =
        new KubernetesSerialization().unmarshal(patch, ConfigMap.class).getData().get(HEALTH);
    String program =
        """
        local check = assert(loadstring([==[%s]==]))
        local health = setfenv(check, {obj = %s, ipairs = ipairs})()
        io.write(health.status, ": ", health.message)
        """
            .formatted(script, lua(policy));
    return Command.run(List.of("lua5.1", "-"), Map.of(), program);
  }

  private static String lua(JsonNode json) {
    if (json.isValueNode()) {
      return json.isNull()
          ? "nil"
          : json.isString() ? "[==[" + json.asString("") + "]==]" : json.asString("");
    }
    var entries =
        json.isArray()
            ? json.valueStream().map(GitOpsTest::lua)
            : json.propertyStream()
                .map(field -> "[ [==[" + field.getKey() + "]==] ]=" + lua(field.getValue()));
    return entries.collect(Collectors.joining(",", "{", "}"));
  }
}
