package dev.penstock.runtime;

import static dev.penstock.runtime.Policies.admitted;
import static dev.penstock.runtime.Policies.eventually;
import static dev.penstock.runtime.Policies.heavy;
import static dev.penstock.runtime.Policies.policyStates;
import static dev.penstock.runtime.Policies.rate;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.runtime.metrics.EnforcerMeters;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.testkit.Project;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class PolicyFilesTest {
  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  @RegisterExtension final Log log = new Log();
  @TempDir Path folder;
  private Enforcer enforcer;

  @AfterEach
  void stop() {

    if (enforcer != null) {
      enforcer.close();
    }
  }

  @Test
  void anEditInPlaceAppliesAndWhatWasSpentStaysSpent() throws IOException {
    Path file = write("shop.yaml", rate("shop", 1, 5));
    start(file);
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);

    write("shop.yaml", rate("shop", 1, 7));

    becomes("shop@2");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(2);
  }

  @Test
  void aReplacedVersionLeavesMemory() throws IOException {
    start(write("shop.yaml", rate("shop", 1, 5)));
    var first = new WeakReference<>(enforcer.activePolicies().policies().getFirst().limits());
    write("shop.yaml", rate("shop", 1, 7));
    becomes("shop@2");

    eventually(
        () -> {
          System.gc();
          assertThat(first.get()).isNull();
        });
  }

  @Test
  void anEditByRenameApplies() throws IOException {
    Path file = write("shop.yaml", rate("shop", 1, 5));
    start(file);

    Files.move(write("draft", rate("shop", 8, 7)), file, ATOMIC_MOVE);

    becomes("shop@8");
  }

  @Test
  void aVolumesLinkSwapApplies() throws IOException {
    write("..one/shop.yaml", rate("shop", 1, 5));
    write("..two/shop.yaml", rate("shop", 1, 7));
    Files.createSymbolicLink(folder.resolve("..data"), Path.of("..one"));
    Files.createSymbolicLink(folder.resolve("shop.yaml"), Path.of("..data/shop.yaml"));
    start(folder);

    Path link = Files.createSymbolicLink(folder.resolve("..next"), Path.of("..two"));
    Files.move(link, folder.resolve("..data"), ATOMIC_MOVE);

    becomes("shop@2");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(7);
  }

  @Test
  void policiesComeAndGoWithTheirFilesAndSoDoTheirMeters() throws IOException {
    Path shop = write("shop.yaml", rate("shop", 1, 5));
    start(folder);
    var registry = new SimpleMeterRegistry();
    enforcer.addListener(new EnforcerMeters(enforcer, registry));

    write("team/login.json", rate("login", 1, 1));
    Files.delete(shop);

    becomes("login@1");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(9);
    eventually(
        () ->
            assertThat(registry.find("penstock.policy.generation").tag("policy", "login").gauge())
                .isNotNull());
    assertThat(registry.getMeters())
        .noneMatch(meter -> "shop".equals(meter.getId().getTag("policy")));
    admitted(enforcer, "/login", 3);
    assertThat(
            registry.get("penstock.decisions").tag("outcome", "refused").functionCounter().count())
        .isEqualTo(2);
  }

  @Test
  void anInvalidPolicyKeepsItsLastGoodVersionAndOthersGoOn() throws IOException {
    start(write("all.yaml", rate("login", 1, 1) + "---\n" + rate("shop", 1, 5)));

    write("all.yaml", rate("login", 1, 2) + "---\n" + rate("shop", 1, "30m"));

    becomes("login@2", "shop@1!");
    assertThat(enforcer.report().policies().get(1).error())
        .contains("all.yaml:11: spec.limits[0].rate.total.limit: ", "30M");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);

    write("all.yaml", rate("login", 1, 2) + "---\n" + rate("shop", 1, 5));

    becomes("login@2", "shop@1");
    assertThat(admitted(enforcer, "/shop", 9)).isZero();
  }

  @Test
  void anEmptiedOrMissingOrWronglyRenamedFileTurnsNothingOff() throws IOException {
    Path file = write("shop.yaml", rate("shop", 1, 5));
    start(file);

    write("shop.yaml", "");
    becomes("shop@1!");
    write("shop.yaml", rate("store", 1, "many"));
    becomes("shop@1!", "store@0!");
    Files.delete(file);
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.contains("no such file")));

    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
  }

  @Test
  void aLostSeparatorTurnsNothingOff() throws IOException {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec: {selector: {}, limits: [{name: a, concurrency: {total: {limit: 1}}}]}
        """;
    start(write("all.yaml", yaml.formatted("login") + "---\n" + yaml.formatted("shop")));

    write("all.yaml", yaml.formatted("login") + yaml.formatted("shop"));

    becomes("login@1!", "shop@1!");
  }

  @Test
  void aPolicyFollowsItsUnreadableFileToANewName() throws IOException {
    Path file = write("shop.yaml", rate("shop", 1, 5));
    Path login = write("login.yaml", rate("login", 1, 1));
    start(folder);
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
    write("shop.yaml", rate("shop", 1, 5) + "<<<<<<< HEAD\n");
    becomes("login@1", "shop@1!");

    Files.move(file, folder.resolve("store.yaml"));
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.contains("store.yaml")));
    Files.delete(login);
    becomes("shop@1!");

    write("store.yaml", rate("shop", 1, 5));
    becomes("shop@1");
    assertThat(admitted(enforcer, "/shop", 9)).isZero();
  }

  @Test
  void aSecondPolicyOfTheSameNameChangesNothing() throws IOException {
    write("shop.yaml", rate("shop", 1, 5));
    start(folder);

    write("a-copy.yaml", rate("shop", 1, 500));

    becomes("shop@1!");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
  }

  @Test
  void pastTheBoundOnMemoryTheLargestChangeIsRefusedUntilThereIsRoom() throws IOException {
    Path first = write("a.yaml", heavy("a", 1, 100));
    write("b.yaml", heavy("b", 1, 10));
    start(folder);

    write("b.yaml", heavy("b", 2, 150) + "---\n" + heavy("c", 1, 50));
    becomes("a@1", "b@1!", "c@1");
    assertThat(admitted(enforcer, "/b", 9)).isEqualTo(5);

    write("a.yaml", heavy("a", 2, 101));
    becomes("a@2", "b@1!", "c@1");
    Files.delete(first);
    becomes("b@2", "c@1");
  }

  @Test
  void lastGoodVersionsCountTowardsTheBound() throws IOException {
    start(write("all.yaml", heavy("a", 1, 150)));
    write("all.yaml", rate("a", 2, "many") + "---\n" + heavy("b", 1, 150));
    becomes("a@1!", "b@0!");
  }

  @Test
  void aLargePolicyCanBeRenamed() throws IOException {
    start(write("all.yaml", heavy("a", 1, 190)));
    write("all.yaml", heavy("b", 1, 190));
    becomes("b@1");
  }

  @Test
  void aFolderOfTooManyFilesIsRefused() throws IOException {
    for (int i = 0; i <= 5000; i++) {
      Files.createFile(folder.resolve(i + ".yaml"));
    }
    assertThatThrownBy(() -> start(folder))
        .hasMessageEndingWith("more than 5000 YAML and JSON files");
  }

  @Test
  void whatIsWrongAtTheStartIsNamed() throws IOException {
    Path invalid = write("invalid.yaml", rate("shop", 1, "30m"));
    Path other = write("other.yaml", "apiVersion: v1\nkind: Service\n");

    assertThatThrownBy(() -> start(invalid))
        .isInstanceOf(StartException.class)
        .hasMessageStartingWith(invalid + ":5: spec.limits[0].rate.total.limit: ");
    assertThatThrownBy(() -> start(other)).hasMessage(other + ": holds no ThrottlePolicy");
    assertThatThrownBy(() -> start(folder.resolve("gone"))).hasMessageContaining("no such file");
    assertThatThrownBy(() -> start(Project.file("examples/asset-pipeline.yaml")))
        .hasMessageContaining("spec.limits[0].pool: ")
        .hasMessageContaining("--state");
  }

  @Test
  void refusalsAreSampledInTheLogWithoutTheirSecret() throws IOException {
    start(write("shop.yaml", rate("shop", 1, 0)));

    admitted(enforcer, "/shop", 1000);
    clock.advance(Duration.ofSeconds(1));

    eventually(() -> assertThat(log.lines).anyMatch(line -> line.startsWith("Refused")));
    assertThat(log.lines)
        .filteredOn(line -> line.startsWith("Refused"))
        .singleElement()
        .asString()
        .matches("Refused policy=shop limit=api count=\\d+ key=\"sha256:2bb80d537b1da3e3\"");
  }

  @Test
  void aBadStoreUrlIsRefusedWithoutItsPassword() {
    assertThat(EnforcerSettings.parseStore("rediss://:pw@valkey:6379\n"))
        .hasToString("rediss://valkey:6379");
    assertThat(EnforcerSettings.parseStore("")).isNull();
    for (String url : List.of("http://:hunter2@valkey", "redis://:hunter2 @valkey", "hunter2")) {
      assertThatThrownBy(() -> EnforcerSettings.parseStore(url))
          .hasMessageContaining("redis://HOST:PORT")
          .hasMessageNotContaining("hunter2");
    }
  }

  private void start(Path path) {
    EnforcerSettings settings = new EnforcerSettings(new FromFiles(path, 1, null), null);
    enforcer = Enforcer.load(settings, () -> Assertions.fail("files need no Vert.x"), clock);
    enforcer.startWatching();
  }

  private void becomes(String... policies) {
    eventually(() -> assertThat(policyStates(enforcer)).containsExactly(policies));
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }
}
