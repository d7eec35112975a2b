package dev.penstock.e2e;

import static dev.penstock.e2e.Shop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Sandbox;
import dev.penstock.testkit.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A pod with no sidecar, whose application has the library. */
class LibraryPodTest {
  /** Sends ten requests once its input ends, and then stops at once. */
  private static final String APPLICATION =
      """
      import dev.penstock.embedded.*;

      class Application {
        public static void main(String[] args) throws Exception {
          try (Penstock penstock = Penstock.fromPod()) {
            System.in.read();
            for (int i = 0; i < 10; i++) {
              try (Permit permit = penstock.admit(Work.of("GET", "/api").with("X-Tenant", "acme"))) {
                System.out.print("+");
              } catch (RefusedException e) {
                System.out.print("-");
              }
            }
          }
        }
      }
      """;

  @RegisterExtension final SharedCluster shared = new SharedCluster();

  @Test
  void itCountsInReadyAndReportsItsViolations() throws Exception {
    Sandbox shop = shared.sandbox();
    // The harness fills a pod's volumes only for a sidecar, which here knows no policy yet.
    EnforcedPod pod = shop.startPods("shop", 1).get(0);
    pod.jvm().kill();
    Process application =
        start(shared.cluster().folder().resolve(shop.namespace()).resolve(pod.name()));
    try {
      shop.apply(Shop.policy("shop", Shop.allowing("api", 3)));
      shop.awaitReady("shop");
      assertThat(Shop.rows(shop.table("throttlepolicies")).get(0)).contains("1/1");

      application.getOutputStream().close();

      assertThat(application.getInputStream()).hasContent("+++-------");
      assertThat(application.waitFor()).isZero();
      eventually()
          .untilAsserted(
              () ->
                  assertThat(shop.table("throttleviolations"))
                      .containsPattern("acme +Enforce +7 "));
    } finally {
      application.destroyForcibly();
    }
  }

  private Process start(Path volumes) throws IOException {
    String classPath =
        Project.file("enforcer/embedded/target/classes")
            + File.pathSeparator
            + Project.file("enforcer/cli/target/lib")
            + "/*";
    var builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-cp",
            classPath,
            Files.writeString(volumes.resolve("Application.java"), APPLICATION).toString());
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PENSTOCK_POD_DIR", volumes.toString(),
                "KUBERNETES_SERVICE_HOST", "127.0.0.1",
                "KUBERNETES_SERVICE_PORT", Integer.toString(shared.cluster().api().portForPods())));
    return builder.redirectError(volumes.resolveSibling("library.log").toFile()).start();
  }
}
