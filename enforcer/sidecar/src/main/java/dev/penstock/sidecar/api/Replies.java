package dev.penstock.sidecar.api;

import dev.penstock.engine.Refusal;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.lang.System.Logger.Level;

/** Writes the responses of the local API and the admin port. Every error is a problem document. */
public final class Replies {
  private Replies() {}

  public static void send(HttpServerRequest request, int status, String type, Buffer body) {
    request.response().setStatusCode(status).putHeader("content-type", type).end(body);
  }

  static void json(HttpServerRequest request, int status, Buffer body) {
    send(request, status, "application/json", body.appendString("\n"));
  }

  static void empty(HttpServerRequest request, int status) {
    request.response().setStatusCode(status).end();
  }

  public static void refuse(HttpServerRequest request, Refusal refusal) {
    HttpServerResponse response = request.response().setStatusCode(refusal.status());
    refusal.headers().forEach(response::putHeader);
    response.end(Buffer.buffer(refusal.body()));
  }

  public static void wrongMethod(HttpServerRequest request, String allowed) {
    request.response().putHeader("allow", allowed);
    refuse(request, Refusal.of(405, "This path takes " + allowed + "."));
  }

  /** Logs an internal error, and responds with 500. */
  public static void failed(HttpServerRequest request, Throwable cause) {
    System.getLogger(Replies.class.getName()).log(Level.ERROR, "A call failed", cause);
    refuse(request, Refusal.of(500, "The enforcer failed; its log says why."));
  }
}
