package dev.penstock.operator.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.operator.MockApiServer;
import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.memory.SharedQuota;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Fencing rests on what Fabric8 sends, so this reads it off the wire. */
class KubernetesHoldApiTest {
  private static final int HANG_UP = 0;

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final ThrottleHold hold =
      ThrottleHold.writing(new Hold(new HoldId(TestLeader.POOL, "a"), 1, null), 1, null);

  private volatile int status;
  private HttpServer server;
  private KubernetesClient client;
  private HoldApi api;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            requests.add(exchange.getRequestMethod() + " " + body);
            if (status != HANG_UP) {
              exchange.sendResponseHeaders(status, -1);
            }
          }
        });
    server.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    client = ApiClientFactory.of(config);
    api = new KubernetesHoldApi(client, "museum", new SharedQuota(1 << 20));
  }

  @AfterEach
  void stop() {
    client.close();
    server.stop(0);
  }

  @Test
  void aDeletionIsConditionalAndFailsOnAConflictButNotOnAnAbsence() {
    hold.getMetadata().setResourceVersion("7");
    status = 404;
    api.delete(hold);
    status = 409;

    assertFails(() -> api.delete(hold));

    assertThat(requests)
        .hasSize(2)
        .allMatch(request -> request.contains("\"preconditions\":{\"resourceVersion\":\"7\"}"));
  }

  @Test
  void anUpdateIsConditionalAndNeverFetchesANewerVersion() {
    hold.getMetadata().setResourceVersion("7");
    status = 409;

    assertFails(() -> api.write(hold));

    assertThat(requests)
        .singleElement()
        .asString()
        .startsWith("PUT")
        .contains("\"resourceVersion\":\"7\"");
  }

  @Test
  void aFailedWriteIsNotRepeated() {
    status = 503;

    assertFails(() -> api.write(hold));

    assertThat(requests).singleElement().asString().startsWith("POST");
  }

  @Test
  void norIsOneWhoseConnectionWasLost() {
    hold.getMetadata().setResourceVersion("7");
    status = 404;
    api.delete(hold);
    status = HANG_UP;
    assertFails(() -> api.write(hold));
    assertThat(requests).hasSize(2);
  }

  @Test
  void holdsThatWereMadeByHandAreReadOnlyWhileTheyFit() {
    try (var mock = new MockApiServer()) {
      var memory = new SharedQuota(100_000);
      for (int i = 0; i < 3; i++) {
        var large =
            ThrottleHold.writing(new Hold(new HoldId(TestLeader.POOL, "h" + i), 1, null), 1, null);
        large.getMetadata().setAnnotations(Map.of("note", "x".repeat(40_000)));
        mock.client.resource(large).inNamespace("large").create();
      }
      mock.client.resource(hold).inNamespace("small").create();

      assertThatThrownBy(() -> new KubernetesHoldApi(mock.client, "large", memory).list(Map.of()))
          .hasMessageContaining("take more memory");
      assertThat(memory.usedBy("large")).isZero();
      assertThat(new KubernetesHoldApi(mock.client, "small", memory).list(Map.of()).holds())
          .hasSize(1);
    }
  }

  private static void assertFails(Runnable call) {
    assertThatExceptionOfType(KubernetesClientException.class).isThrownBy(call::run);
  }
}
