package dev.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.report.Report;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.sidecar.Sidecar;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.wire.Json;
import dev.penstock.wire.ReportJson;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Sends traffic through a whole enforcer, over sockets, and logs it as a server would. Only the
 * clock is simulated, so that the log has the very times that the enforcer saw.
 */
@Timeout(120)
class LiveReplayTest {
  private static final int REQUESTS = 300;
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private static final ConditionFactory SOON =
      await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(1))
          .atMost(Duration.ofSeconds(30));
  private static final String TENANT = "key: [{header: X-Tenant}], ";
  private static final String POLICY =
      Workspace.policy(
          "name: rate, " + TENANT + "rate: {scope: Pod, perKey: {limit: 3, per: 1s}}",
          "name: trial, mode: DryRun, rate: {scope: Pod, total: {limit: 9, per: 1s}}",
          "name: bytes, match: [{path: /files/*}], budget: {scope: Pod, total: {limit: 2K, per: 1s}}",
          "name: slots, " + TENANT + "concurrency: {total: {limit: 3}, queue: {size: 0}}");

  private final SimulatedClock clock = new SimulatedClock(Instant.parse("2026-03-01T12:00:00Z"));
  private final BlockingQueue<HttpExchange> atApplication = new LinkedBlockingQueue<>();
  private final StringBuilder log = new StringBuilder();
  private int refused;
  private int running;

  @Test
  void replayRefusesWhatTheEnforcerRefused(@TempDir Path folder) throws IOException {
    var here = new Workspace(folder);
    HttpServer application = HttpServer.create(ANY_PORT, 0);
    application.createContext("/", atApplication::add);
    application.start();
    var settings =
        new SidecarSettings(
            new EnforcerSettings(
                new EnforcerSettings.FromFiles(here.write("p.yaml", POLICY), 1, null), null),
            List.of(new ProxyRoute(ANY_PORT, application.getAddress())),
            ProxyLimits.DEFAULTS,
            ANY_PORT,
            ANY_PORT,
            Map.of());
    Report live;
    try (Sidecar enforcer = Sidecar.start(settings, clock)) {
      var random = new Random(1);
      for (int i = 0; i < REQUESTS; i++) {
        clock.advance(Duration.ofMillis(1 + random.nextInt(100)));
        send(enforcer, random);
      }
      clock.advance(Duration.ofSeconds(1));
      live = ReportJson.decode(get(enforcer.apiAddress(), "/v1/report"));
    } finally {
      application.stop(0);
    }

    here.write("access.log", log);
    byte[] replayed =
        here.penstock("replay --json --policy ./p.yaml ./access.log").out().getBytes(UTF_8);
    assertThat(live.policies().get(0).limits())
        .allSatisfy(limit -> assertThat(limit.refused() + limit.wouldRefuse()).isGreaterThan(10));
    assertThat(Json.parse(replayed).count("refused")).isEqualTo(refused);
    assertThat(ReportJson.decode(replayed).policies().get(0).limits())
        .usingRecursiveComparison()
        .ignoringFields("since")
        .isEqualTo(live.policies().get(0).limits());
  }

  /** Returns once the request is refused or at the application, which answers it on the clock. */
  private void send(Sidecar enforcer, Random random) throws IOException {
    String path = random.nextInt(3) == 0 ? "/files/a" : "/api";
    int first = random.nextInt(6);
    int second = random.nextInt(6);
    String tenant = "tenant-" + Math.min(first, second);
    int millis = 1 + random.nextInt(400);
    int bytes = 1 + random.nextInt(2000);
    Instant start = clock.instant();
    InetSocketAddress proxy = enforcer.proxyAddresses().get(0);
    var client = new Socket(proxy.getAddress(), proxy.getPort());
    String head =
        "GET %s HTTP/1.1\r\nHost: shop\r\nX-Tenant: %s\r\nConnection: close\r\n\r\n"
            .formatted(path, tenant);
    client.getOutputStream().write(head.getBytes(UTF_8));
    SOON.until(() -> !atApplication.isEmpty() || client.getInputStream().available() > 0);
    HttpExchange exchange = atApplication.poll();
    if (exchange == null) {
      refused++;
      finish(client, start, path, tenant);
      return;
    }
    running++;
    clock.after(
        Duration.ofMillis(millis).toNanos(),
        () -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, bytes);
            exchange.getResponseBody().write(new byte[bytes]);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          finish(client, start, path, tenant);
          running--;
          // The client may have its answer a moment before the slot is free.
          SOON.until(() -> inFlight(enforcer) == running);
        });
  }

  private static int inFlight(Sidecar enforcer) throws IOException {
    String metrics = new String(get(enforcer.adminAddress(), "/metrics"), UTF_8);
    String line =
        metrics
            .lines()
            .filter(l -> l.matches("penstock_in_flight.*slots.*"))
            .findAny()
            .orElseThrow();
    return (int) Double.parseDouble(line.substring(line.lastIndexOf(' ')));
  }

  private static byte[] get(InetSocketAddress server, String path) throws IOException {
    try (InputStream in =
        URI.create("http://" + SocketAddresses.format(server) + path).toURL().openStream()) {
      return in.readAllBytes();
    }
  }

  /** Logs a request when it ends, so that the lines are out of order as real ones are. */
  private void finish(Socket client, Instant start, String path, String tenant) {
    try (client) {
      String answer = new String(client.getInputStream().readAllBytes(), UTF_8);
      log.append(
          "{\"time\":%d,\"duration_ms\":%d,\"request\":\"GET %s HTTP/1.1\",\"x_tenant\":\"%s\",\"bytes\":%d}\n"
              .formatted(
                  clock.instant().toEpochMilli(),
                  Duration.between(start, clock.instant()).toMillis(),
                  path,
                  tenant,
                  answer.length() - answer.indexOf("\r\n\r\n") - 4));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
