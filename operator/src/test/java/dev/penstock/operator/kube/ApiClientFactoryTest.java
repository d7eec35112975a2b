package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.tls.CertifiedKey;
import dev.penstock.operator.tls.TestCertificates;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.ServerWebSocket;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.PemKeyCertOptions;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What becomes of calls and watches when the network fails between two bytes. */
class ApiClientFactoryTest {
  private static final String EVENT =
      """
      {"type": "ADDED", "object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}}""";

  private enum Line {
    WHOLE,
    CUT,
    SILENT
  }

  private final Vertx vertx = Vertx.vertx();
  private final Semaphore watches = new Semaphore(0);
  private volatile Line fault = Line.WHOLE;
  private final Map<Integer, Line> linesByPort = new ConcurrentHashMap<>();
  private final Random random = new Random(1);
  private final Config config = Config.empty();

  @BeforeEach
  void start() {
    CertifiedKey identity = TestCertificates.forLoopback().server();
    var pem =
        new PemKeyCertOptions()
            .setCertValue(Buffer.buffer(identity.certificatePem()))
            .setKeyValue(Buffer.buffer(identity.keyPem()));
    int api =
        vertx
            .createHttpServer(new HttpServerOptions().setSsl(true).setKeyCertOptions(pem))
            .webSocketHandler(this::failOnceOpen)
            .requestHandler(request -> request.response().setChunked(true).write("{"))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    NetClient onward = vertx.createNetClient();
    int relay =
        vertx
            .createNetServer()
            .connectHandler(
                near -> {
                  near.pause();
                  onward.connect(api, "127.0.0.1").onSuccess(far -> join(near, far));
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    config.setMasterUrl("https://127.0.0.1:" + relay + "/");
    config.setTrustCerts(true);
    config.setWatchReconnectInterval(10);
  }

  /** The pong shows that the client has the watch. */
  private void failOnceOpen(ServerWebSocket watch) {
    watch.pongHandler(
        pong -> {
          linesByPort.put(watch.remoteAddress().port(), fault);
          watch.writeTextMessage(EVENT);
        });
    watch.writePing(Buffer.buffer());
    watches.release();
  }

  private void join(NetSocket near, NetSocket far) {
    int port = far.localAddress().port();
    linesByPort.put(port, Line.WHOLE);
    near.pipeTo(far);
    far.handler(
        bytes -> {
          switch (linesByPort.get(port)) {
            case WHOLE -> near.write(bytes);
            case CUT -> {
              linesByPort.put(port, Line.SILENT);
              near.end(bytes.getBuffer(0, 1 + random.nextInt(bytes.length())));
            }
            case SILENT -> {}
          }
        });
  }

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aWatchComesBackWhereverItIsCut() throws InterruptedException {
    assertWatchSurvives(Line.CUT, 10, Duration.ofHours(1));
  }

  @Test
  void soDoesOneThatFallsSilent() throws InterruptedException {
    assertWatchSurvives(Line.SILENT, 1, Duration.ofMillis(250));
  }

  @Test
  void anAnswerThatNeverEndsIsAFailure() {
    config.setRequestTimeout(500);
    try (KubernetesClient client = ApiClientFactory.of(config)) {
      assertThat(CompletableFuture.runAsync(client.pods().inNamespace("shop")::list))
          .failsWithin(Duration.ofMinutes(1))
          .withThrowableOfType(ExecutionException.class)
          .withCauseInstanceOf(KubernetesClientException.class);
    }
  }

  private void assertWatchSurvives(Line each, int times, Duration betweenPings)
      throws InterruptedException {
    fault = each;
    try (KubernetesClient client = ApiClientFactory.of(config, betweenPings)) {
      client
          .pods()
          .inNamespace("shop")
          .watch(
              new Watcher<>() {
                @Override
                public void eventReceived(Action action, Pod pod) {}

                @Override
                public void onClose(WatcherException cause) {}
              });
      assertThat(watches.tryAcquire(1 + times, 1, TimeUnit.MINUTES)).isTrue();
    }
  }
}
