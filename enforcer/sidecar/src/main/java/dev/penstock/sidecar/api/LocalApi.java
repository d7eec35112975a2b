package dev.penstock.sidecar.api;

import dev.penstock.engine.Refusal;
import dev.penstock.runtime.Enforcer;
import dev.penstock.wire.ReportJson;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The API for the application beside this enforcer, as {@code openapi.yaml} describes it. */
public final class LocalApi implements Handler<HttpServerRequest> {
  private static final int MAX_BODY_BYTES = 256 << 10;
  private static final Pattern ONE_REQUEST = Pattern.compile("/v1/requests/([^/]+)(/charges)?");

  private final Enforcer enforcer;
  private final RequestRoutes requests;
  private final PoolRoutes pools;

  /** Its server must run on one event loop, since the routes are not thread-safe. */
  public LocalApi(Enforcer enforcer, RequestIds ids, Runnable onBadCost) {
    this.enforcer = enforcer;
    this.requests = new RequestRoutes(enforcer, ids, onBadCost);
    this.pools = new PoolRoutes(enforcer.pools());
  }

  @Override
  public void handle(HttpServerRequest request) {
    // A proxy or a browser could also call from loopback, and each sends one of these headers.
    if (request.headers().contains("x-forwarded-for") || request.headers().contains("origin")) {
      Replies.refuse(
          request, Refusal.of(403, "The local API takes no call from a proxy or a web page."));
      return;
    }
    Buffer body = Buffer.buffer();
    request.exceptionHandler(_ -> {});
    request.endHandler(_ -> answer(request, body));
    request.handler(
        chunk -> {
          if (body.length() + chunk.length() <= MAX_BODY_BYTES) {
            body.appendBuffer(chunk);
          } else {
            request.handler(null).endHandler(null);
            Replies.refuse(request, Refusal.of(413, "A body has at most 256 KiB."));
          }
        });
  }

  private void answer(HttpServerRequest request, Buffer body) {
    try {
      route(request, body);
    } catch (IllegalArgumentException e) {
      Replies.refuse(request, Refusal.of(400, String.valueOf(e.getMessage())));
    } catch (RuntimeException e) {
      Replies.failed(request, e);
    }
  }

  private void route(HttpServerRequest request, Buffer body) {
    String path = request.path();
    Matcher one = ONE_REQUEST.matcher(path);
    if (one.matches() && one.group(2) != null) {
      requireMethod(HttpMethod.POST, request, () -> requests.charge(request, one.group(1), body));
    } else if (one.matches()) {
      requireMethod(HttpMethod.DELETE, request, () -> requests.end(request, one.group(1)));
    } else if (path.equals("/v1/requests")) {
      requireMethod(HttpMethod.POST, request, () -> requests.admit(request, body));
    } else if (path.startsWith(PoolRoutes.PREFIX)) {
      pools.handle(request, body);
    } else if (path.equals("/v1/report")) {
      requireMethod(HttpMethod.GET, request, () -> report(request));
    } else if (path.equals("/v1/openapi.yaml")) {
      requireMethod(HttpMethod.GET, request, () -> sendOpenApi(request));
    } else {
      Replies.refuse(
          request, Refusal.of(404, "The local API has /v1/requests, /v1/pools and /v1/report."));
    }
  }

  private void report(HttpServerRequest request) {
    Replies.json(request, 200, Buffer.buffer(ReportJson.encode(enforcer.report())));
  }

  private static void sendOpenApi(HttpServerRequest request) {
    try (InputStream document = LocalApi.class.getResourceAsStream("openapi.yaml")) {
      Replies.send(request, 200, "application/yaml", Buffer.buffer(document.readAllBytes()));
    } catch (IOException e) {
      Replies.failed(request, e);
    }
  }

  private static void requireMethod(HttpMethod method, HttpServerRequest request, Runnable call) {
    if (request.method().equals(method)) {
      call.run();
    } else {
      Replies.wrongMethod(request, method.name());
    }
  }
}
