package dev.penstock.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report.Sharing;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.store.StoreAddress;
import dev.penstock.testkit.Project;
import dev.penstock.testkit.Valkey;
import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What users stored with a released version opens, whole. The fixtures have a README. */
class ReleasedDataTest {
  private static final Path RELEASED = Project.file("enforcer/runtime/src/test/resources/released");
  private static final Instant BEFORE_THE_TTL = Instant.parse("2027-01-06T18:00:00Z");
  private static final LimitId STORAGE = new LimitId("shop", "storage");
  private static final LimitId ORIGINALS = new LimitId("shop", "originals");
  private static final LimitId DRAFTS = new LimitId("shop", "drafts");

  @TempDir Path folder;
  private final Vertx vertx = Vertx.vertx();

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @ParameterizedTest
  @ValueSource(strings = {"state-1", "state-2"})
  void aStateFolderKeepsItsHoldsExpiriesAndPauses(String fixture) throws IOException {
    copy(fixture, folder);

    try (Enforcer enforcer = standalone(null, BEFORE_THE_TTL)) {
      assertThat(usage(enforcer, STORAGE))
          .isEqualTo(new PoolAnswer.Usage(false, 20, 1_000_171_007));
      assertThat(usage(enforcer, ORIGINALS)).isEqualTo(new PoolAnswer.Usage(false, 19, 171_007));
      assertThat(usage(enforcer, DRAFTS)).isEqualTo(new PoolAnswer.Usage(true, 1, 0));
      for (int i = 1; i <= 18; i++) {
        enforcer.pools().call(new PoolCall.Delete(ORIGINALS, "asset-" + i)).join();
      }
    }

    // What was written on top opens too, and the hold with a ttl has ended.
    try (Enforcer enforcer = standalone(null, BEFORE_THE_TTL.plus(Duration.ofHours(1)))) {
      assertThat(usage(enforcer, STORAGE)).isEqualTo(new PoolAnswer.Usage(false, 1, 7));
    }
  }

  @Test
  void aConfigMapAppliesWithTheSameRevisions() throws IOException {
    copy("configmap-1", folder.resolve("policies"));
    Files.createDirectory(folder.resolve("pod"));
    Files.writeString(folder.resolve("pod/labels"), "app=\"shop\"");
    Files.writeString(folder.resolve("pod/namespace"), "shop");
    var settings =
        new EnforcerSettings(new FromPod(new PodEnvironment(folder, "127.0.0.1", 0)), null);

    // It does not start watching, so it calls neither the API server nor the operator.
    try (Enforcer enforcer = Enforcer.load(settings, () -> vertx, null)) {
      var active = enforcer.activePolicies();
      assertThat(Policies.policyStates(enforcer)).containsExactly("shop@4");
      assertThat(active.digests()).isEqualTo(Map.of("shop", "sha256:07bfe28c56441f2a"));
      assertThat(active.podsOf().applyAsInt("shop")).isEqualTo(3);
      assertThat(active.pausedPools()).containsExactly(DRAFTS);
      assertThat(active.operator())
          .isEqualTo(
              new NamespaceConfig.Operator(
                  "https://127.0.0.1:8443",
                  "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"));
      assertThat(active.policies().getFirst().limits())
          .map(Limit::revision)
          .containsExactly(
              "2de01facc46caa5d", "ed1b37c9c08aa4fe", "e5c512f7d525a04c", "55c6f31ade5f2526");
    }
  }

  @Test
  void bucketsInTheStoreStaySpent() throws IOException {
    try (Valkey store = new Valkey(folder)) {
      // The store's clock cannot be set, so the keys are dated now. Else they would have refilled.
      long now = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
      for (String key : Files.readAllLines(RELEASED.resolve("store-1.txt"))) {
        store.call(("HSET " + key.replaceFirst(" at \\d+", " at " + now)).split(" "));
      }

      try (Enforcer enforcer =
          standalone(StoreAddress.parse(store.url() + "?timeout=10s"), BEFORE_THE_TTL)) {
        Policies.eventually(
            () ->
                assertThat(enforcer.report().policies().getFirst().limits().getLast().sharing())
                    .isEqualTo(Sharing.STORE));
        // Each key may have 5, and all together 12, of which 8 are spent.
        assertThat(admitted(enforcer.engine(), "bob")).isZero();
        assertThat(admitted(enforcer.engine(), "alice")).isEqualTo(2);
        assertThat(admitted(enforcer.engine(), "carol")).isEqualTo(2);
      }
    }
  }

  private Enforcer standalone(StoreAddress store, Instant now) {
    var files = new FromFiles(RELEASED.resolve("policy.yaml"), 1, folder);
    return Enforcer.load(new EnforcerSettings(files, store), () -> vertx, new SimulatedClock(now));
  }

  private static PoolAnswer usage(Enforcer enforcer, LimitId pool) {
    return enforcer.pools().call(new PoolCall.Get(pool, Duration.ZERO)).join();
  }

  /** How many of six requests are admitted. */
  private static int admitted(Engine engine, String key) {
    var woken = new Semaphore(0);
    Ticket ticket = engine.newTicket(woken::release);
    int admitted = 0;
    for (int i = 0; i < 6; i++) {
      Ticket.State state =
          ticket.admit(new SimpleRequest("GET", "/", Map.of("x-key", List.of(key)), null));
      for (; state == Ticket.State.WAITING; state = ticket.poll()) {
        woken.acquireUninterruptibly();
      }
      admitted += state == Ticket.State.ADMITTED ? 1 : 0;
      ticket.finish(Ticket.Ending.SERVED);
    }
    return admitted;
  }

  private static void copy(String fixture, Path to) throws IOException {
    Files.createDirectories(to);
    try (Stream<Path> files = Files.list(RELEASED.resolve(fixture))) {
      for (Path file : files.toList()) {
        Files.copy(file, to.resolve(file.getFileName()));
      }
    }
  }
}
