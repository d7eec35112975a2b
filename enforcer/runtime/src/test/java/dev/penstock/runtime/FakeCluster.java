package dev.penstock.runtime;

import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.PfxOptions;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * An API server and an operator on one TLS port, which can misbehave in ways that the real ones
 * cannot be made to. The whole-system tests run against the real ones.
 */
final class FakeCluster implements AutoCloseable {
  private static final String PASSWORD = "changeit";

  /** A self-signed certificate for 127.0.0.1. */
  record Identity(Path keyStore, String pem) {
    static Identity create(Path keyStore) throws Exception {
      String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
      new ProcessBuilder(
              keytool,
              "-genkeypair",
              "-keyalg",
              "EC",
              "-alias",
              "test",
              "-dname",
              "CN=test",
              "-ext",
              "san=ip:127.0.0.1",
              "-storepass",
              PASSWORD,
              "-keystore",
              keyStore.toString())
          .start()
          .waitFor();
      byte[] der =
          KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray())
              .getCertificate("test")
              .getEncoded();
      return new Identity(
          keyStore,
          "-----BEGIN CERTIFICATE-----\n"
              + Base64.getMimeEncoder().encodeToString(der)
              + "\n-----END CERTIFICATE-----\n");
    }
  }

  /** Each call to the API server: {@code list}, or {@code watch from VERSION}, then its token. */
  final List<String> calls = new CopyOnWriteArrayList<>();

  final List<PodReport> accepted = new CopyOnWriteArrayList<>();
  final List<PodReport> rejected = new CopyOnWriteArrayList<>();
  volatile int apiStatus = 200;
  volatile int operatorStatus = 204;

  private final HttpServer server;
  private Map<String, String> data;
  private int version = 100;
  private HttpServerResponse watch;

  FakeCluster(Vertx vertx, Identity identity) {
    var key = new PfxOptions().setPath(identity.keyStore().toString()).setPassword(PASSWORD);
    server =
        vertx
            .createHttpServer(new HttpServerOptions().setSsl(true).setKeyCertOptions(key))
            .requestHandler(this::serve)
            .listen(0, "127.0.0.1")
            .await();
  }

  int port() {
    return server.actualPort();
  }

  synchronized void publish(NamespaceConfig config) {
    publish(config.encode());
  }

  synchronized void publish(Map<String, String> next) {
    data = next;
    version++;
    send("MODIFIED", configMap());
  }

  /** Changes the ConfigMap behind the watch's back, and turns its version back. */
  synchronized void restore(NamespaceConfig config) {
    data = config.encode();
    version = 7;
    send("ERROR", JsonObject.of("code", 410, "message", "too old resource version"));
  }

  synchronized void delete() {
    send("DELETED", configMap());
    data = null;
  }

  synchronized void bookmark(int at) {
    version = at;
    send("BOOKMARK", JsonObject.of("metadata", metadata()));
  }

  synchronized boolean isWatched() {
    return watch != null && !watch.closed();
  }

  synchronized void endWatch() {
    watch.end();
    watch = null;
  }

  @Override
  public void close() {
    server.close().await();
  }

  private synchronized void serve(HttpServerRequest request) {
    String token = request.getHeader("authorization").replace("Bearer ", "");
    if (request.path().equals(PodReport.PATH)) {
      int status = token.equals("for-operator") ? operatorStatus : 401;
      request
          .body()
          .onSuccess(
              body -> {
                (status == 204 ? accepted : rejected).add(PodReport.decode(body.getBytes()));
                request.response().setStatusCode(status).end();
              });
      return;
    }
    boolean watching = request.getParam("watch") != null;
    String from = request.getParam("resourceVersion");
    calls.add((watching ? "watch from " + from : "list") + " as " + token);
    boolean allowed =
        request.path().equals("/api/v1/namespaces/shop/configmaps")
            && "metadata.name=penstock-policies".equals(request.getParam("fieldSelector"));
    if (!allowed || apiStatus != 200) {
      request.response().setStatusCode(allowed ? apiStatus : 403).end();
    } else if (watching) {
      watch = request.response().setChunked(true);
      watch.writeHead();
      if (Integer.parseInt(from) < version && data != null) {
        send("MODIFIED", configMap());
      }
    } else {
      JsonArray items = data == null ? JsonArray.of() : JsonArray.of(configMap());
      request.response().end(JsonObject.of("metadata", metadata(), "items", items).encode());
    }
  }

  private void send(String type, JsonObject object) {
    if (isWatched()) {
      String line = JsonObject.of("type", type, "object", object).encode() + "\n";
      // The API server escapes what means something in HTML.
      line = line.replace("<", "\\u003c");
      // An event may arrive in pieces.
      watch.write(line.substring(0, 20));
      watch.write(line.substring(20));
    }
  }

  private JsonObject configMap() {
    return JsonObject.of("metadata", metadata(), "data", data);
  }

  private JsonObject metadata() {
    return JsonObject.of("resourceVersion", Integer.toString(version));
  }
}
