package dev.penstock.sidecar.admin;

import dev.penstock.engine.Refusal;
import dev.penstock.sidecar.api.Replies;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.HashMap;
import java.util.Map;

/** The port that the kubelet and Prometheus call. It changes nothing and shows no key. */
public final class AdminPort implements Handler<HttpServerRequest> {

  private final MetricsPage metrics;
  private final Map<String, ProbeRunner> probers = new HashMap<>();
  private volatile boolean draining;

  public AdminPort(Vertx vertx, MetricsPage metrics, Map<String, Probe> probes) {

    this.metrics = metrics;
    probes.forEach((name, probe) -> probers.put("/probes/" + name, new ProbeRunner(vertx, probe)));
  }

  public void drain() {
    draining = true;
  }

  @Override
  public void handle(HttpServerRequest request) {
    if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
      Replies.wrongMethod(request, "GET, HEAD");
      return;
    }
    switch (request.path()) {
      case "/healthz" -> sendHealth(request, true, "ok");
      case "/readyz" -> sendHealth(request, !draining, draining ? "draining" : "ok");
      case "/metrics" -> scrape(request);
      default -> probe(request);
    }
  }

  private void scrape(HttpServerRequest request) {
    Future.fromCompletionStage(metrics.render(), Vertx.currentContext())
        .onSuccess(page -> Replies.send(request, 200, MetricsPage.TYPE, page))
        .onFailure(cause -> Replies.failed(request, cause));
  }

  private void probe(HttpServerRequest request) {
    ProbeRunner prober = probers.get(request.path());
    if (prober == null) {
      Replies.refuse(request, Refusal.of(404, "This port has /healthz, /readyz and /metrics."));
      return;
    }
    prober
        .run()
        .onSuccess(passed -> sendHealth(request, true, "ok"))
        .onFailure(cause -> sendHealth(request, false, "the application failed its probe"));
  }

  private static void sendHealth(HttpServerRequest request, boolean passed, String text) {
    Replies.send(request, passed ? 200 : 503, "text/plain", Buffer.buffer(text + "\n"));
  }
}
