package dev.penstock.embedded;

import static dev.penstock.embedded.BehaviourSuite.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.embedded.Pool.Hold;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.testkit.Project;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class PenstockTest {
  private static final Work ANONYMOUS =
      Work.of("POST", BehaviourSuite.PATH)
          .with("Host", "localhost")
          .from(InetAddress.getLoopbackAddress());
  private static final Work ORDER = ANONYMOUS.with("X-Tenant", "acme");
  private static final String ONE_SLOT = "concurrency: {total: {limit: 1}}";

  private final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
  @TempDir Path folder;
  private Penstock penstock;

  @AfterEach
  void stop() {
    if (penstock != null) {
      penstock.close();
    }
  }

  @Test
  void aWaitThatIsInterruptedCancelledOrTimedOutLeavesNothingBehind() throws Exception {
    start(ONE_SLOT);
    Permit first = penstock.admit(ORDER);
    FutureTask<Permit> blocked = new FutureTask<>(() -> penstock.admit(ORDER));
    Thread thread = new Thread(blocked);
    thread.start();
    var cancelled = penstock.admitAsync(ORDER);
    var timedOut = penstock.admitAsync(ORDER);
    awaitGauge("penstock.queued", 3);

    thread.interrupt();
    cancelled.cancel(false);
    var _ = timedOut.orTimeout(1, TimeUnit.MILLISECONDS);

    assertThatThrownBy(blocked::get).hasCauseInstanceOf(InterruptedException.class);
    awaitGauge("penstock.queued", 0);
    first.close();
    awaitGauge("penstock.in.flight", 0);
  }

  @Test
  void workIsKeyedByItsPrincipal() throws Exception {
    Path policy =
        BehaviourSuite.writePolicy(folder, "rate: {scope: Pod, perKey: {limit: 1, per: 1h}}");
    String byUser =
        Files.readString(policy)
            .replace("{header: X-Tenant, show: true}, {clientIP: true}", "{principal: true}");
    penstock = Penstock.fromFile(Files.writeString(policy, byUser));

    penstock.admit(ORDER.by("ann")).close();
    penstock.admit(ORDER.by("bob")).close();

    assertRefused(429, () -> penstock.admit(ORDER.by("ann")));
  }

  @Test
  void aPermitThatIsClosedAgainFreesNobodyElsesSlot() throws Exception {
    start(ONE_SLOT);
    Permit first = penstock.admit(ORDER);
    first.close();
    Permit second = penstock.admit(ORDER);

    first.close();

    assertThat(gauge("penstock.in.flight")).isEqualTo(1);
    second.fail();
    assertThat(gauge("penstock.in.flight")).isZero();
  }

  @Test
  void aLateChargeCountsForItsOwnCallerAndIsNeverRefused() throws Exception {
    start(BehaviourSuite.budget("Interrupt", "{reported: {rows: 1}, upstreamMillis: 1}", "100"));
    Work other = ANONYMOUS.with("X-Tenant", "globex");
    Permit first = penstock.admit(ORDER);
    clock.advance(Duration.ofMillis(7));
    first.close();

    try (Permit second = penstock.admit(other)) {
      first.charge("rows", 500);
      second.charge("rows", 50);
      assertThatThrownBy(() -> second.charge("rows", -1)).hasMessageContaining("negative");
    }

    assertRefused(429, () -> penstock.admit(ORDER));
    assertThat(registry.get("penstock.cost").functionCounter().count()).isEqualTo(557);
  }

  @Test
  void closingRefusesWaitersAndLaterRequests() throws Exception {
    start(ONE_SLOT);
    Permit first = penstock.admit(ORDER);
    var waiting = penstock.admitAsync(ORDER);

    penstock.close();

    assertRefused(503, waiting::join);
    assertRefused(503, () -> penstock.admit(ORDER));
    first.close();
  }

  @Test
  void aRegistryThatIsBoundTwiceCountsEachWaitOnce() throws Exception {
    start(ONE_SLOT);
    penstock.bindTo(registry);
    Permit first = penstock.admit(ORDER);
    var second = penstock.admitAsync(ORDER);

    first.close();
    second.join().close();

    assertThat(registry.get("penstock.queue.wait").timer().count()).isOne();
  }

  @Test
  void closingLeavesTheRegistryToTheNextInstance() throws Exception {
    penstock = Penstock.builder(Project.file("examples/asset-pipeline.yaml")).state(folder).start();
    penstock.bindTo(registry);
    penstock.close();
    assertThat(registry.getMeters()).isEmpty();

    start(ONE_SLOT);
    penstock.close();
    start(ONE_SLOT);

    try (Permit permit = penstock.admit(ORDER)) {
      assertThat(gauge("penstock.in.flight")).isOne();
    }
  }

  /** A container's threads outlive an application, and would keep its classes loaded. */
  @Test
  void aThreadThatHasAdmittedKeepsNothingOfAClosedInstance() throws Exception {
    SimulatedClock own = new SimulatedClock(Instant.EPOCH);
    penstock = Penstock.builder(BehaviourSuite.writePolicy(folder, ONE_SLOT)).clock(own).start();
    penstock.admit(ORDER).close();
    var ofTheEngine = new WeakReference<>(own);

    penstock.close();
    penstock = null;
    own = null;

    eventually(
        () -> {
          System.gc();
          assertThat(ofTheEngine.get()).isNull();
        });
  }

  @Test
  void closingEndsTheThreadsThatItStarted() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    penstock = Penstock.builder(Project.file("examples/asset-pipeline.yaml")).state(folder).start();
    Pool originals = penstock.pool("pipeline", "originals");
    originals.put(Hold.of("a", 1)).join();

    penstock.close();

    assertRefused(503, () -> originals.delete("a").join());
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (!before.contains(thread) && thread.getName().startsWith("penstock-")) {
        thread.join(10_000);
        assertThat(thread.isAlive()).as(thread.getName()).isFalse();
      }
    }
  }

  @Test
  void aRepeatedHeaderIsFetchedFromTheFrameworkOnlyAFewTimes() throws Exception {
    start("rate: {scope: Pod, perKey: {limit: 1, per: 1h}}");
    List<String> fetched = new ArrayList<>();
    record Repeating(
        String method, String target, String host, IpAddress peer, List<String> fetched)
        implements FrameworkRequest {
      @Override
      public List<String> rawValues(String name) {
        fetched.add(name);
        return name.equals("x-tenant") ? Collections.nCopies(5000, "acme") : List.of();
      }
    }

    penstock.admit(new Repeating("POST", "/shop.Orders/Place", "localhost", null, fetched)).close();

    assertThat(Collections.frequency(fetched, "x-tenant")).isBetween(1, 3);
  }

  @Test
  void manyVirtualThreadsNeverPassTheLimitAndAllAreServed() throws Exception {
    start("concurrency: {total: {limit: 3}}");
    AtomicInteger inside = new AtomicInteger();
    Callable<Integer> visitor =
        () -> {
          int most = 0;
          for (int i = 0; i < 20; i++) {
            try (Permit permit = penstock.admit(ORDER)) {
              most = Math.max(most, inside.incrementAndGet());
              Thread.sleep(0);
              inside.decrementAndGet();
            }
          }
          return most;
        };
    ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    for (Future<Integer> most : threads.invokeAll(Collections.nCopies(200, visitor))) {
      assertThat(most.get()).isBetween(1, 3);
    }

    threads.shutdown();
    assertThat(gauge("penstock.in.flight")).isZero();
    assertThat(penstock.report().policies().get(0).limits().get(0).matched()).isEqualTo(4000);
  }

  @Test
  void poolsTakeHoldsAndPauseTheirRequests() throws Exception {
    Path example = Project.file("examples/asset-pipeline.yaml");
    assertThatThrownBy(() -> Penstock.fromFile(example)).isInstanceOf(StartException.class);
    penstock = Penstock.builder(example).state(folder).start();
    Pool originals = penstock.pool("pipeline", "originals");

    assertThat(originals.put(Hold.of("a", 1)).join()).isTrue();
    assertThat(
            originals.put(Hold.of("a", 20_000_000_000L).expiringAfter(Duration.ofDays(1))).join())
        .isFalse();
    assertRefused(503, () -> originals.put(Hold.of("b", 1)).join());
    assertRefused(422, () -> originals.put(Hold.of("b", 30_000_000_000L)).join());
    assertRefused(404, () -> penstock.pool("pipeline", "other").usage().join());
    assertRefused(503, () -> penstock.admit(Work.of("POST", "/assets")));
    assertThat(originals.put(Hold.of("c", 5).forced()).join()).isTrue();

    originals.put(Hold.of("withdrawn", 1), Duration.ofMinutes(1)).cancel(false);
    var waiting = originals.put(Hold.of("b", 2), Duration.ofMinutes(1));
    originals.delete("a").join();

    assertThat(waiting.join()).isTrue();
    assertThat(originals.awaitOpen(Duration.ofMinutes(1)).join())
        .isEqualTo(new Pool.Usage(false, 2, 7));
  }

  @Test
  void aKeyPastAsciiIsReadAsItsClientMeantIt() {
    assertThat(FrameworkRequest.decode(new String("Zoë".getBytes(UTF_8), ISO_8859_1)))
        .isEqualTo("Zoë");
    assertThat(FrameworkRequest.decode("Łukasz")).isEqualTo("Łukasz");
  }

  private void start(String rule) throws IOException {
    penstock = Penstock.builder(BehaviourSuite.writePolicy(folder, rule)).clock(clock).start();
    penstock.bindTo(registry);
  }

  private double gauge(String name) {
    return registry.get(name).gauge().value();
  }

  private void awaitGauge(String name, double value) {
    eventually(() -> assertThat(gauge(name)).isEqualTo(value));
  }

  private static void assertRefused(int status, ThrowingCallable call) {
    assertThatThrownBy(call)
        .satisfies(
            failure -> assertThat(RefusedException.behind(failure).status()).isEqualTo(status));
  }
}
