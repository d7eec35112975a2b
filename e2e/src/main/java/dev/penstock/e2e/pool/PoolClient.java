package dev.penstock.e2e.pool;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.Local;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** One service's connection to the pools of the policy named {@code pipeline}. */
final class PoolClient implements AutoCloseable {
  static final String POOLS = "/v1/pools/pipeline/";

  private static final ObjectMapper JSON = new ObjectMapper();

  record Usage(String state, long items, long size) {}

  private final Connection connection;

  PoolClient(int apiPort) {
    connection = new Connection(apiPort);
  }

  /** The policy, for pods labelled {@code app: ingest}. Each limit is a YAML flow mapping. */
  static String policy(String... limits) {
    return """
    apiVersion: penstock.dev/v1alpha1
    kind: ThrottlePolicy
    metadata: {name: pipeline}
    spec:
      selector: {matchLabels: {app: ingest}}
      limits: [%s]
    """
        .formatted(String.join(", ", limits));
  }

  /** The path is below the policy's. */
  Reply send(String method, String path, String body) {
    return connection.send(method, POOLS + path, body);
  }

  Reply put(String pool, String id, long size) {
    return send("PUT", pool + "/holds/" + id, "{\"size\": " + size + "}");
  }

  Reply delete(String pool, String id) {
    return send("DELETE", pool + "/holds/" + id, "");
  }

  Usage usage(String pool) {
    JsonNode json = json(expect(200, send("GET", pool, "")));
    return new Usage(
        json.get("state").asString(""), json.get("items").asLong(0), json.get("size").asLong(0));
  }

  static JsonNode json(Reply reply) {
    return Local.unchecked(() -> JSON.readTree(reply.body()));
  }

  static Reply expect(int status, Reply reply) {
    if (reply.status() != status) {
      throw new IllegalStateException("expected status " + status + ", not " + reply);
    }
    return reply;
  }

  @Override
  public void close() {
    connection.close();
  }
}
