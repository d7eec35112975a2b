package dev.penstock.runtime;

import static dev.penstock.runtime.Policies.admitted;
import static dev.penstock.runtime.Policies.eventually;
import static dev.penstock.runtime.Policies.heavy;
import static dev.penstock.runtime.Policies.policyStates;
import static dev.penstock.runtime.Policies.rate;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.runtime.FakeCluster.Identity;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** An enforcer in a pod's surroundings: the watch, the volumes and the reports. */
class PodTest {
  private static Vertx vertx;
  private static Identity identity;

  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  @RegisterExtension final Log log = new Log();
  @TempDir Path pod;
  private FakeCluster cluster;
  private Enforcer enforcer;

  @BeforeAll
  static void startVertx(@TempDir Path keys) throws Exception {
    vertx = Vertx.vertx();
    identity = Identity.create(keys.resolve("cluster.p12"));
  }

  @AfterAll
  static void stopVertx() {
    vertx.close().await();
  }

  @BeforeEach
  void inject() throws IOException {
    cluster = new FakeCluster(vertx, identity);
    write("pod/labels", "app=\"shop\"\ntier=\"\"");
    write("pod/namespace", "shop");
    write("api/ca.crt", identity.pem());
    write("api/token", "one");
    write("operator/token", "for-operator\n");
    Files.createDirectory(pod.resolve("cache"));
    Files.createDirectory(pod.resolve("policies"));
  }

  @AfterEach
  void stop() {
    if (enforcer != null) {
      enforcer.close();
    }
    cluster.close();
  }

  @Test
  void theWatchBringsEditsPodCountsAndDeletions() {
    cluster.publish(shop(1, 8));
    startAndWatch();
    becomes("shop@1");

    cluster.publish(
        new NamespaceConfig(
            Map.of("shop", rate("shop", 2, 12)), Map.of("shop", 4), Set.of(), null));
    becomes("shop@2");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(3);

    cluster.publish(NamespaceConfig.EMPTY);
    becomes();
  }

  @Test
  void onlyPoliciesThatSelectThePodApplyAndLabelsMayChange() throws IOException {
    String other = rate("other", 1, 1).replace("\"app\": \"shop\"", "\"app\": \"other\"");
    mount(config(Map.of("shop", rate("shop", 1, 5), "other", other)));
    start();
    assertThat(policyStates(enforcer)).containsExactly("shop@1");

    write("pod/labels", "app=\"other\"");

    becomes("other@1");
  }

  @Test
  void aDeletedOrDamagedConfigMapChangesNothing() {
    cluster.publish(shop(1, 5));
    startAndWatch();
    becomes("shop@1");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);

    cluster.publish(Map.of(NamespaceConfig.INDEX, "{\"version\": 99}"));
    cluster.publish(Map.of(NamespaceConfig.INDEX, shop(1, 5).encode().get(NamespaceConfig.INDEX)));
    cluster.publish(Map.of());
    cluster.delete();
    cluster.publish(shop(2, 6));

    becomes("shop@2");
    assertThat(admitted(enforcer, "/shop", 9)).as("no bucket was refilled").isEqualTo(1);
  }

  @Test
  void aWatchGoesOnFromItsBookmarkWithTheRotatedToken() throws Exception {
    mount(NamespaceConfig.EMPTY);
    startAndWatch();
    // A watch that ends within a second counts as failed, and the next begins with a list.
    Thread.sleep(1100);

    write("api/token", "two");
    cluster.bookmark(555);
    cluster.endWatch();

    eventually(
        () -> assertThat(cluster.calls).endsWith("watch from 100 as one", "watch from 555 as two"));
  }

  @Test
  void afterA410ItListsAgainAndTakesAnOlderVersion() {
    cluster.publish(shop(9, 5));
    startAndWatch();
    becomes("shop@9");

    cluster.restore(shop(3, 2));

    becomes("shop@3");
  }

  @Test
  void withoutAConfigMapItDoesNotStartUntilTheWatchBringsOne() {
    CompletableFuture<Void> started = startWithoutConfigMap();
    cluster.publish(shop(1, 5));

    started.join();
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
  }

  @Test
  void withoutTheApiServerItDoesNotStartUntilTheVolumeIsFilled() throws IOException {
    cluster.apiStatus = 403;
    CompletableFuture<Void> started = startWithoutConfigMap();
    mount(shop(1, 5));

    started.join();
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
  }

  @Test
  void aConfigMapThatNeverComesEndsTheStart() {
    CompletableFuture<Void> started = startWithoutConfigMap();
    clock.advance(Duration.ofSeconds(100));

    assertThatThrownBy(started::join)
        .cause()
        .isInstanceOf(StartException.class)
        .hasMessageContaining("penstock-policies is missing");
  }

  @Test
  void aFullConfigMapArrivesEvenIfItIsAllEscapes() {
    cluster.publish(shop(1, 5));
    startAndWatch();
    String padded =
        rate("shop", 2, 5)
            .replace(
                "\"generation\"", "\"uid\": \"" + "<".repeat(1_000_000) + "\", \"generation\"");
    cluster.publish(config(Map.of("shop", padded)));
    becomes("shop@2");
  }

  @Test
  void pastTheBoundOnMemoryTheLargestChangeIsRefusedUntilThereIsRoom() {
    Map<String, String> policies =
        new HashMap<>(Map.of("a", heavy("a", 1, 100), "b", heavy("b", 1, 10)));
    cluster.publish(config(policies));
    startAndWatch();
    becomes("a@1", "b@1");

    policies.putAll(Map.of("b", heavy("b", 2, 150), "c", heavy("c", 1, 50)));
    cluster.publish(config(policies));
    becomes("a@1", "b@1!", "c@1");
    assertThat(enforcer.report().policies().get(1).error()).contains("does not fit in memory");
    assertThat(admitted(enforcer, "/b", 9)).isEqualTo(5);

    policies.remove("a");
    cluster.publish(config(policies));
    becomes("b@2", "c@1");
  }

  @Test
  void policiesForOtherPodsTakeNoneOfThisOnesMemory() throws IOException {
    Map<String, String> policies = new HashMap<>();
    for (int i = 0; i < 20; i++) {
      policies.put("p" + i, heavy("p" + i, 1, 190).replace("\"shop\"", "\"app" + i + "\""));
    }
    write("pod/labels", "app=\"app3\"");
    mount(config(policies));
    start();
    becomes("p3@1");
    write("pod/labels", "app=\"app4\"");
    becomes("p4@1");
  }

  @Test
  void anEventPastTheBoundsChangesNothing() {
    cluster.publish(shop(1, 5));
    startAndWatch();
    cluster.publish(Map.of("a", "<".repeat(1_500_000)));
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.endsWith("larger than 8 MiB")));
    cluster.publish(
        IntStream.range(0, 60_000).boxed().collect(Collectors.toMap(i -> "k" + i, _ -> "")));
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.contains("Token count")));
    assertThat(policyStates(enforcer)).containsExactly("shop@1");

    cluster.publish(shop(2, 5));
    becomes("shop@2");
  }

  @Test
  void itNeverStartsWithoutPoliciesThatItKnowsToExist() throws IOException {
    write("policies/" + NamespaceConfig.INDEX, "{\"version\": 99}");
    cluster.apiStatus = 500;
    assertThatThrownBy(this::start)
        .isInstanceOf(StartException.class)
        .hasMessageContaining("penstock-policies cannot be read");

    cluster.apiStatus = 200;
    cluster.publish(shop(1, 5));
    // The API server may take longer than the enforcer waits. The kubelet then tries again.
    eventually(() -> assertThatCode(this::start).doesNotThrowAnyException());

    assertThat(policyStates(enforcer)).containsExactly("shop@1");
  }

  @Test
  void theVolumeCountsOnlyWhileTheWatchIsDown() throws IOException {
    mount(shop(1, 5));
    cluster.publish(shop(3, 5));
    startAndWatch();
    becomes("shop@3");

    mountBeside(3, shop(2, 5));
    assertThat(policyStates(enforcer)).containsExactly("shop@3");

    cluster.apiStatus = 500;
    cluster.endWatch();
    eventually(() -> assertThat(cluster.calls).hasSizeGreaterThan(3));
    assertThat(policyStates(enforcer)).containsExactly("shop@3");
    mount(shop(4, 5));
    becomes("shop@4");
  }

  @Test
  void aChangeOfTheVolumeCountsOnceTheWatchProvesToHaveBeenDead() throws IOException {
    cluster.publish(shop(1, 5));
    startAndWatch();
    mountBeside(1, shop(2, 5));
    assertThat(policyStates(enforcer)).containsExactly("shop@1");

    clock.advance(Duration.ofSeconds(100));

    becomes("shop@2");
  }

  @Test
  void aWatchEventAfterAVolumeChangeWins() throws IOException {
    cluster.publish(shop(3, 5));
    startAndWatch();
    mountBeside(3, shop(2, 5));
    cluster.publish(shop(4, 5));
    becomes("shop@4");

    clock.advance(Duration.ofSeconds(100));
    // The poll that finds these labels has looked at the volume first.
    write("pod/labels", "app=\"other\"");
    becomes();

    assertThat(copy()).content().contains("generation\\\": 4");
  }

  @Test
  void aRestartedContainerHasItsLastGoodVersionsWithoutTheApiServer() throws IOException {
    mount(shop(1, 9));
    cluster.publish(shop(2, 5));
    startAndWatch();
    becomes("shop@2");
    cluster.publish(config(Map.of("shop", rate("shop", 3, "30m"), "new", rate("new", 1, 1))));
    becomes("new@1", "shop@2!");
    eventually(() -> assertThat(copy()).content().contains("new.policy.json"));
    enforcer.close();

    cluster.apiStatus = 500;
    start();

    assertThat(policyStates(enforcer)).containsExactly("new@1", "shop@2");
    assertThat(admitted(enforcer, "/shop", 9)).isEqualTo(5);
  }

  @Test
  void aDamagedCopyGivesWayToTheVolume() throws IOException {
    mount(shop(1, 5));
    write("cache/last-good.json", "{\"index.j");
    cluster.apiStatus = 500;

    start();

    assertThat(policyStates(enforcer)).containsExactly("shop@1");
  }

  @Test
  void noTokenGoesToAServerThatTheCaDoesNotVouchFor() throws Exception {
    write("api/ca.crt", Identity.create(pod.resolve("stranger.p12")).pem());
    cluster.publish(shop(1, 5));
    CompletableFuture<Void> started = CompletableFuture.runAsync(this::start);
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.startsWith("Cannot watch")));
    assertThat(cluster.calls).isEmpty();

    write("api/ca.crt", identity.pem());
    started.join();
    becomes("shop@1");
  }

  @Test
  void countsOutlastAnAbsentOperatorAndTheLastOnesGoAtTheEnd() {
    cluster.operatorStatus = 503;
    cluster.publish(withOperator(shop(1, 5)));
    startAndWatch();
    becomes("shop@1");
    admitted(enforcer, "/shop", 8);
    eventually(() -> assertThat(cluster.rejected).hasSizeGreaterThan(1));

    cluster.operatorStatus = 204;
    eventually(() -> assertThat(reportedRefusals()).isEqualTo(3));
    admitted(enforcer, "/shop", 4);
    enforcer.close();

    eventually(() -> assertThat(reportedRefusals()).isEqualTo(7));
    assertThat(cluster.accepted.toString()).contains("sha256:").doesNotContain("secret");
  }

  @Test
  void aPolicyThatCannotBeReadIsReportedWithItsCause() {
    cluster.publish(withOperator(shop(1, "30m")));
    start();

    eventually(() -> assertThat(cluster.accepted).isNotEmpty());

    var policy = cluster.accepted.get(0).delta().policies().get(0);
    assertThat(policy.generation()).isZero();
    assertThat(policy.error()).startsWith("spec.limits[0].rate.total.limit: ");
  }

  @Test
  void aPolicyMadeAnewIsReportedThoughOnlyItsUidDiffers() {
    cluster.publish(NamespaceConfig.EMPTY);
    startAndWatch();
    for (String uid : List.of("first", "second")) {
      String entry =
          rate("shop", 1, 5).replace("\"generation\"", "\"uid\": \"" + uid + "\", \"generation\"");
      cluster.publish(withOperator(config(Map.of("shop", entry))));

      eventually(
          () ->
              assertThat(cluster.accepted)
                  .flatMap(report -> report.delta().policies())
                  .anyMatch(policy -> NamespaceConfig.digestOf(entry).equals(policy.digest())));
    }
  }

  @Test
  void outsideAPodItSaysWhatIsMissing() throws IOException {
    assertThatThrownBy(() -> PodEnvironment.of(Map.of()))
        .isInstanceOf(StartException.class)
        .hasMessageContaining("KUBERNETES_SERVICE_HOST");
    Files.delete(pod.resolve("pod/labels"));
    assertThatThrownBy(this::start)
        .isInstanceOf(StartException.class)
        .hasMessageContaining("pod/labels")
        .hasMessageContaining("penstock.dev/inject");
  }

  private void start() {
    var settings =
        new EnforcerSettings(
            new FromPod(new PodEnvironment(pod, "127.0.0.1", cluster.port())), null);
    enforcer = Enforcer.load(settings, () -> vertx, clock);
    enforcer.startWatching();
  }

  private CompletableFuture<Void> startWithoutConfigMap() {
    CompletableFuture<Void> started = CompletableFuture.runAsync(this::start);
    eventually(() -> assertThat(log.lines).anyMatch(line -> line.startsWith("Not ready until")));
    assertThat(started).isNotDone();
    return started;
  }

  private void startAndWatch() {
    start();
    eventually(() -> assertThat(cluster.isWatched()).isTrue());
  }

  private void becomes(String... policies) {
    eventually(() -> assertThat(policyStates(enforcer)).isEqualTo(List.of(policies)));
  }

  private long reportedRefusals() {
    return cluster.accepted.stream()
        .flatMap(report -> report.delta().policies().stream())
        .flatMap(policy -> policy.limits().stream())
        .mapToLong(LimitReport::refused)
        .sum();
  }

  private static NamespaceConfig shop(long generation, Object limit) {
    return config(Map.of("shop", rate("shop", generation, limit)));
  }

  private static NamespaceConfig config(Map<String, String> policies) {
    return new NamespaceConfig(policies, Map.of(), Set.of(), null);
  }

  private NamespaceConfig withOperator(NamespaceConfig config) {
    var operator =
        new NamespaceConfig.Operator("https://127.0.0.1:" + cluster.port(), identity.pem());
    return new NamespaceConfig(config.policies(), Map.of(), Set.of(), operator);
  }

  private Path copy() {
    return pod.resolve("cache/last-good.json");
  }

  /** Returns once the enforcer, which has that generation from its watch, has seen the volume. */
  private void mountBeside(int watched, NamespaceConfig config) throws IOException {
    eventually(() -> assertThat(copy()).content().contains("generation\\\": " + watched));
    // The copy is written once more as the enforcer starts to follow.
    CompletableFuture.runAsync(() -> {}, enforcer.controlThread()).join();
    FileTime copied = Files.getLastModifiedTime(copy());
    mount(config);
    eventually(() -> assertThat(Files.getLastModifiedTime(copy())).isGreaterThan(copied));
  }

  /** As the kubelet does it: a new folder, and a swap of the one link that leads there. */
  private void mount(NamespaceConfig config) throws IOException {
    Path volume = pod.resolve("policies");
    Path version = Files.createTempDirectory(volume, "..");
    FileTime aWhileAgo = FileTime.from(Instant.now().minus(Duration.ofSeconds(1)));
    for (var entry : config.encode().entrySet()) {
      Files.setLastModifiedTime(
          Files.writeString(version.resolve(entry.getKey()), entry.getValue()), aWhileAgo);
      if (!Files.isSymbolicLink(volume.resolve(entry.getKey()))) {
        Files.createSymbolicLink(volume.resolve(entry.getKey()), Path.of("..data", entry.getKey()));
      }
    }
    Path link = Files.createSymbolicLink(volume.resolve("..next"), version.getFileName());
    Files.move(link, volume.resolve("..data"), ATOMIC_MOVE);
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(pod.resolve(name).getParent());
    Files.move(Files.writeString(pod.resolve("draft"), text), pod.resolve(name), ATOMIC_MOVE);
  }
}
