package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.time.Clock;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.testkit.Project;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A whole sidecar on a clock that stands still, in front of an application that the test plays.
 * Every call to its local API is held to the OpenAPI file.
 */
final class RunningSidecar implements AfterEachCallback {
  static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Vertx VERTX =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));

  final SimulatedClock clock = new SimulatedClock(Instant.parse("2027-01-02T09:00:00Z"));
  final BlockingQueue<HttpServerRequest> held = new LinkedBlockingQueue<>();

  // What a test may set before it starts the sidecar.
  volatile Handler<HttpServerRequest> application = request -> request.response().end("ok");
  Clock engineClock = clock;
  Map<String, Probe> probes = Map.of();
  Path state;
  int pods = 1;

  private final HttpServer server =
      VERTX
          .createHttpServer()
          .requestHandler(request -> application.handle(request))
          .listen(0, "127.0.0.1")
          .await();
  private Path file;
  Sidecar sidecar;

  /** A policy with these limits, each a YAML map on one line. */
  static String policy(String name, String... limits) {
    return """
        ---
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec:
          selector: {}
          trustedProxies: []
          limits: [%s]
        """
        .formatted(name, String.join(", ", limits));
  }

  static String example(String name) {
    return Project.read("examples/" + name + ".yaml");
  }

  void startWith(String... limits) {
    start(policy("shop", limits));
  }

  void start(String policies) {
    try {
      file = Files.writeString(Files.createTempFile("policy", ".yaml"), policies);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    var settings =
        new SidecarSettings(
            new EnforcerSettings(new FromFiles(file, pods, state), null),
            List.of(new ProxyRoute(ANY_PORT, applicationAddress())),
            ProxyLimits.DEFAULTS,
            ANY_PORT,
            ANY_PORT,
            probes);
    sidecar = Sidecar.start(settings, engineClock);
  }

  /** Returns once the sidecar has read the new text. */
  void edit(String policies) throws IOException {
    List<String> before = versions();
    Files.writeString(file, policies);
    eventually(() -> assertThat(versions()).isNotEqualTo(before));
  }

  /** From now on the application answers nothing by itself; see {@link #next}. */
  void holdRequests() {
    application = held::add;
  }

  HttpServerRequest next() throws InterruptedException {
    HttpServerRequest request = held.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    assertThat(request).as("a request at the application").isNotNull();
    return request;
  }

  InetSocketAddress applicationAddress() {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), server.actualPort());
  }

  /** Through the proxy. A call is a method and a target; headers are names and values in turn. */
  CompletableFuture<HttpResponse<String>> send(String call, String... headers) {
    return send(sidecar.proxyAddresses().get(0), call, "", headers);
  }

  int status(String call, String... headers) {
    return send(call, headers).join().statusCode();
  }

  HttpResponse<String> admin(String call, String... headers) {
    return send(sidecar.adminAddress(), call, "", headers).join();
  }

  /** The body is JSON, with single quotes for double ones. */
  HttpResponse<String> api(String call, String body, String... headers) {
    return apiLater(call, body, headers).join();
  }

  CompletableFuture<HttpResponse<String>> apiLater(String call, String body, String... headers) {
    String json = body.replace('\'', '"');
    return send(sidecar.apiAddress(), call, json, headers)
        .thenApply(response -> OpenApi.check(json, response));
  }

  /** Admits work through the local API, and gives its id. */
  String admit(String work) {
    HttpResponse<String> response = api("POST /v1/requests", work);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(201);
    return new JsonObject(response.body()).getString("id");
  }

  int charge(String id, String costs) {
    return api("POST /v1/requests/" + id + "/charges", costs).statusCode();
  }

  int finish(String id) {
    return api("DELETE /v1/requests/" + id, "").statusCode();
  }

  List<JsonObject> policies() {
    return new JsonObject(api("GET /v1/report", "").body())
        .getJsonArray("policies").stream().map(JsonObject.class::cast).toList();
  }

  JsonObject report(String limit) {
    return policies().stream()
        .flatMap(policy -> policy.getJsonArray("limits").stream().map(JsonObject.class::cast))
        .filter(each -> each.getString("name").equals(limit))
        .findFirst()
        .orElseThrow();
  }

  /** The sum of the series of this name that have all these label values. There must be one. */
  double metric(String name, String... values) {
    return admin("GET /metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
        .filter(line -> Arrays.stream(values).allMatch(value -> line.contains('"' + value + '"')))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .reduce(Double::sum)
        .orElseThrow();
  }

  void awaitMetric(double expected, String name, String... values) {
    eventually(() -> assertThat(metric(name, values)).as(name).isEqualTo(expected));
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(TIMEOUT)
        .untilAsserted(assertion);
  }

  static HttpRequest request(InetSocketAddress to, String call, String body, String... headers) {
    int space = call.indexOf(' ');
    var request =
        HttpRequest.newBuilder(
                URI.create("http://" + SocketAddresses.format(to) + call.substring(space + 1)))
            .method(call.substring(0, space), BodyPublishers.ofString(body))
            .timeout(TIMEOUT);
    return (headers.length == 0 ? request : request.headers(headers)).build();
  }

  private static CompletableFuture<HttpResponse<String>> send(
      InetSocketAddress to, String call, String body, String... headers) {
    return HTTP.sendAsync(request(to, call, body, headers), BodyHandlers.ofString());
  }

  private List<String> versions() {
    return policies().stream()
        .map(p -> p.getValue("generation") + " " + p.getValue("error"))
        .toList();
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    if (sidecar != null) {
      sidecar.close();
    }
    if (file != null) {
      Files.delete(file);
    }
    server.close().await();
  }
}
