package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Project;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GuidesTest {
  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void rollingOutALimitByDryRun() {
    Guide guide = Guide.of("guides/dry-run.md", shared);
    assertThat(guide.steps()).hasSize(4);
    EnforcedPod pod = shared.sandbox().startPods("shop", 1).get(0);

    guide.run(0);
    assertThat(Load.send(pod.port(), 100, "/api/a", "X-Tenant: acme")).containsOnlyKeys(200);
    assertThat(Load.send(pod.port(), 30, "/api/a", "X-Tenant: globex")).containsOnlyKeys(200);
    eventually()
        .untilAsserted(
            () ->
                assertThat(guide.run(1))
                    .containsPattern("acme +DryRun +80 .*\n.*globex +DryRun +10 "));
    for (String session : Docs.blocks("reference/status.md", "console")) {
      List<String> shown = session.lines().toList();
      String printed = guide.run(shown.get(0).substring("$ ".length()));
      assertThat(printed.replaceAll(" +", " "))
          .startsWith(shown.get(1).replaceAll(" +", " ") + "\nshop");
    }
    guide.run(2);
    guide.run(3);

    assertThat(Load.send(pod.port(), 100, "/api/a", "X-Tenant: acme")).containsOnlyKeys(200);
    assertThat(Load.send(pod.port(), 1, "/api/a", "X-Tenant: globex")).containsOnlyKeys(429);
  }

  @Test
  void findingAndThrottlingOneOffender() {
    Guide guide = Guide.of("guides/offender.md", shared);
    assertThat(guide.steps()).hasSize(4);
    Sandbox shop = shared.sandbox();
    EnforcedPod pod = shop.startPods("shop", 1).get(0);

    guide.run(0);
    Load.send(pod.port(), 200, "/", "X-Api-Key: test");
    Load.send(pod.port(), 5, "/", "X-Api-Key: test2");
    eventually().until(() -> guide.run(1).matches("(?s).*\n\\S+-01 .*sha256:9f86d081884c7d65.*"));
    assertThat(guide.run("key=test; " + Docs.inline("guides/offender.md", "printf")))
        .startsWith("9f86d081884c7d65");
    guide.run(2);

    var offender = new Load().add(pod.port(), Duration.ZERO, "/", "X-Api-Key: test");
    eventually().until(() -> offender.count(429) > 0);
    assertThat(Load.send(pod.port(), 100, "/", "X-Api-Key: test2")).containsOnlyKeys(200);
    offender.stop();
    shop.apply(Project.read("examples/incident.yaml"));
    assertThat(shop.policy("incident").at("/metadata/generation").asInt(0)).isEqualTo(2);
    guide.run(3);
  }

  @Test
  void kubectlExplainsTheFields() {
    Guide guide = Guide.of("reference/policy.md", shared);
    String explain = Docs.inline("reference/policy.md", "kubectl explain");

    // The API server publishes a new CRD's schema a moment after it serves the CRD.
    eventually()
        .ignoreExceptionsInstanceOf(IllegalStateException.class)
        .untilAsserted(
            () ->
                assertThat(guide.run(explain))
                    .contains("selector", "trustedProxies", "limits")
                    .doesNotContain("<no description>"));
  }

  @Test
  void changingALimitInAnEmergency() {
    Guide guide = Guide.of("reference/faults.md", shared);
    Sandbox shop = shared.sandbox();
    EnforcedPod pod = shop.startPods("shop", 1).get(0);
    shop.apply(
        Docs.blocks("reference/policy.md", "yaml").get(0).replace("limit: 20}", "limit: 0}"));
    guide.run(Docs.inline("reference/status.md", "kubectl wait") + " --timeout=90s");
    assertThat(Load.send(pod.port(), 1, "/api/a", "X-Tenant: acme")).containsOnlyKeys(503);
    shared.cluster().operators().forEach(operator -> operator.jvm().kill());

    String editor = "KUBE_EDITOR='sed -i s,/api/,/old/,g' ";
    guide.run(editor + Docs.inline("reference/faults.md", "kubectl edit"));

    eventually().until(() -> Load.send(pod.port(), 1, "/api/a", "X-Tenant: acme").containsKey(200));
  }
}
