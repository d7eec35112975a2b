package dev.penstock.operator.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import tools.jackson.databind.node.JsonNodeFactory;

/** One HTTP response. */
@SuppressWarnings("ArrayRecordComponent") // Handed over, never compared or changed.
public record HttpReply(int status, Map<String, String> headers, byte[] body) {
  public static final HttpReply NO_CONTENT = new HttpReply(204, Map.of(), new byte[0]);

  public static HttpReply of(int status, String contentType, String body) {
    return new HttpReply(status, Map.of("Content-Type", contentType), body.getBytes(UTF_8));
  }

  public static HttpReply json(int status, String json) {
    return of(status, "application/json", json);
  }

  /** An RFC 9457 problem document. */
  public static HttpReply problem(int status, String detail) {
    var problem = JsonNodeFactory.instance.objectNode().put("status", status).put("detail", detail);
    return of(status, "application/problem+json", problem.toString());
  }

  /** This answer, from a handler that has no need to wait. */
  public CompletionStage<HttpReply> now() {
    return CompletableFuture.completedFuture(this);
  }
}
