package dev.penstock.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.penstock.testkit.Project;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
  private static final String[] CRDS = {
    "dev.penstock.policy..", "dev.penstock.report..", "dev.penstock.wire.."
  };
  private static final String ENGINE = "dev.penstock.engine..";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .importPaths(
              Stream.of(
                      "crds",
                      "enforcer/engine",
                      "enforcer/runtime",
                      "enforcer/sidecar",
                      "enforcer/embedded",
                      "enforcer/cli",
                      "operator")
                  .map(module -> Project.file(module + "/target/classes"))
                  .toList());

  @Test
  void modulesDependOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("crds")
        .definedBy(CRDS)
        .layer("engine")
        .definedBy(ENGINE)
        .layer("runtime")
        .definedBy("dev.penstock.runtime..")
        .layer("sidecar")
        .definedBy("dev.penstock.sidecar..")
        .layer("embedded")
        .definedBy("dev.penstock.embedded..")
        .layer("cli")
        .definedBy("dev.penstock.cli..")
        .layer("operator")
        .definedBy("dev.penstock.operator..")
        .whereLayer("crds")
        .mayNotAccessAnyLayer()
        .whereLayer("engine")
        .mayOnlyAccessLayers("crds")
        .whereLayer("runtime")
        .mayOnlyAccessLayers("crds", "engine")
        .whereLayer("sidecar")
        .mayOnlyAccessLayers("crds", "engine", "runtime")
        .whereLayer("embedded")
        .mayOnlyAccessLayers("crds", "engine", "runtime")
        .whereLayer("cli")
        .mayOnlyAccessLayers("crds", "engine", "runtime", "sidecar")
        .whereLayer("operator")
        .mayOnlyAccessLayers("crds", "engine")
        .check(PRODUCT);
  }

  @Test
  void noPackagesImportEachOtherInACycle() {
    slices().matching("dev.penstock.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void noTwoClassesShareANameAndNoPackageIsCrowded() {
    List<JavaClass> files =
        PRODUCT.stream()
            .filter(JavaClass::isTopLevelClass)
            .filter(type -> !type.getSimpleName().matches("Main|package-info"))
            .toList();

    assertThat(files).extracting(JavaClass::getSimpleName).doesNotHaveDuplicates();
    assertThat(files.stream().collect(groupingBy(JavaClass::getPackageName, counting())))
        .allSatisfy((name, count) -> assertThat(count).as(name).isLessThanOrEqualTo(22));
  }

  @Test
  void onlyTheOperatorHasAKubernetesClient() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.penstock.operator..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.fabric8..", "io.javaoperatorsdk..")
        .check(PRODUCT);
  }

  @Test
  void theEngineAndTheValidatorNeedNoNetworkLibrary() {
    noClasses()
        .that()
        .resideInAnyPackage(CRDS)
        .or()
        .resideInAPackage(ENGINE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.vertx..", "io.netty..")
        .check(PRODUCT);
  }

  @Test
  void theEngineHasNoFilesThreadsOrClockOfItsOwn() {
    noClasses()
        .that()
        .resideInAPackage(ENGINE)
        .and()
        .doNotHaveSimpleName("SystemClock")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.nio.file..", "java.nio.channels..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Executors.class)
        .orShould()
        .callMethod(Thread.class, "start")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(Instant.class, "now")
        .check(PRODUCT);
  }
}
