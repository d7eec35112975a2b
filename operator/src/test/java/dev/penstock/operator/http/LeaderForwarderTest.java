package dev.penstock.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.operator.tls.CertificateManager;
import dev.penstock.operator.tls.TestCertificates;
import io.vertx.core.Vertx;
import io.vertx.core.net.HostAndPort;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A follower's forwarder and the leader's server, over real TLS. */
class LeaderForwarderTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final int MAX_BODY = 1 << 20;

  private final Vertx vertx = Vertx.vertx();
  private final CertificateManager.Current tls = TestCertificates.forLoopback();
  private final CompletableFuture<HttpReply> waiting = new CompletableFuture<>();
  private final AtomicBoolean arrived = new AtomicBoolean();
  private final OperatorServer server =
      new OperatorServer(
          vertx,
          HostAndPort.create("127.0.0.1", 0),
          tls.server(),
          List.of(
              new HttpEndpoint(
                  "/relayed/echo/", MAX_BODY, Runnable::run, LeaderForwarderTest::echo),
              new HttpEndpoint("/relayed/wait", 0, Runnable::run, call -> hold()),
              new HttpEndpoint(
                  "/relayed/fail",
                  0,
                  Runnable::run,
                  call -> CompletableFuture.failedFuture(new IllegalStateException("secret")))),
          100);
  private final LeaderForwarder forwarder = new LeaderForwarder(vertx, tls.bundle());

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aCallAndItsAnswerPassUnchanged() {
    HttpReply answer =
        pass(forwarder, new HttpCall("PUT", "/echo/a%2Fb", "wait=1s", "Bearer t", bytes(3))).join();

    assertThat(answer.status()).isEqualTo(201);
    assertThat(answer.headers()).containsEntry("Content-Type", "text/plain");
    assertThat(new String(answer.body(), UTF_8))
        .isEqualTo("PUT /relayed/echo/a%2Fb wait=1s Bearer t 3");
  }

  @Test
  void largeBodiesAreBoundedAndReleaseTheirMemory() {
    for (int i = 0; i < 20; i++) {
      assertThat(status(forwarder, "/echo/", MAX_BODY + 1)).isEqualTo(413);
      assertThat(status(forwarder, "/echo/", MAX_BODY)).isEqualTo(201);
    }
    assertThat(status(forwarder, "/nothing", 0)).isEqualTo(404);
  }

  @Test
  void aFailureSaysNothingOfItsCause() {
    HttpReply answer = pass(forwarder, call("/fail", 0)).join();

    assertThat(answer.status()).isEqualTo(500);
    assertThat(new String(answer.body(), UTF_8)).doesNotContain("secret");
  }

  @Test
  void aTokenGoesOnlyToAServerOfOurOwnAuthority() {
    CertificateManager.Current other = TestCertificates.forLoopback();
    assertThat(status(new LeaderForwarder(vertx, other.bundle()), "/echo/", 0)).isEqualTo(503);

    server.use(other.server());
    assertThat(status(new LeaderForwarder(vertx, other.bundle()), "/echo/", 0)).isEqualTo(201);
  }

  @Test
  void aCallerThatHangsUpCancelsTheLeadersWait() {
    CompletableFuture<HttpReply> call = pass(forwarder, call("/wait", 0));
    await().atMost(TIMEOUT).untilTrue(arrived);

    call.cancel(true);

    await().atMost(TIMEOUT).until(waiting::isCancelled);
  }

  @Test
  void aLeaderThatDiesMidCallLeavesTheOutcomeUnknown() {
    CompletableFuture<HttpReply> call = pass(forwarder, call("/wait", 0));
    await().atMost(TIMEOUT).untilTrue(arrived);

    server.close();

    assertThat(call.join().status()).isEqualTo(502);
  }

  private CompletableFuture<HttpReply> hold() {
    arrived.set(true);
    return waiting;
  }

  private static CompletableFuture<HttpReply> echo(HttpCall call) {
    String text =
        "%s %s %s %s %d"
            .formatted(
                call.method(), call.path(), call.query(), call.authorization(), call.body().length);
    return HttpReply.of(201, "text/plain", text).now().toCompletableFuture();
  }

  private int status(LeaderForwarder through, String path, int size) {
    return pass(through, call(path, size)).join().status();
  }

  private CompletableFuture<HttpReply> pass(LeaderForwarder through, HttpCall call) {
    return through.forward(call, "127.0.0.1:" + server.port()).toCompletableFuture();
  }

  private static HttpCall call(String path, int size) {
    return new HttpCall("POST", path, null, null, bytes(size));
  }

  private static byte[] bytes(int size) {
    return new byte[size];
  }
}
