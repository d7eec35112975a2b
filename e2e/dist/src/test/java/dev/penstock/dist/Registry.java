package dev.penstock.dist;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.penstock.testkit.Command;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** As much of an image registry as a pull and a push need, in memory, with TLS and a login. */
final class Registry implements AutoCloseable {
  private static final String TYPE = "application/vnd.docker.";
  private static final String PASSWORD = "for-tests";

  /** By digest, by a tag's path and by an upload's path. All repositories share their content. */
  private final Map<String, byte[]> content = new ConcurrentHashMap<>();

  private final AtomicInteger uploads = new AtomicInteger();
  private final HttpsServer server =
      HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final Path home;
  private final Path keys;

  /** Writes its certificate and a Docker login for it into a user's home. */
  Registry(Path home) throws IOException, GeneralSecurityException {
    this.home = home;
    keys = home.resolve("registry.p12");
    server.setHttpsConfigurator(new HttpsConfigurator(selfSigned()));
    server
        .createContext("/v2/", this::serve)
        .setAuthenticator(
            new BasicAuthenticator("registry") {
              @Override
              public boolean checkCredentials(String user, String password) {
                return password.equals(PASSWORD);
              }
            });
    String login = Base64.getEncoder().encodeToString(("user:" + PASSWORD).getBytes(UTF_8));
    Files.writeString(
        Files.createDirectory(home.resolve(".docker")).resolve("config.json"),
        "{\"auths\": {\"%s\": {\"auth\": \"%s\"}}}".formatted(host(), login));
    server.start();
  }

  private SSLContext selfSigned() throws IOException, GeneralSecurityException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String generate =
        "\"$0\" -genkeypair -keyalg EC -dname CN=registry -ext san=ip:127.0.0.1"
            + " -keystore \"$1\" -storepass \"$2\"";
    Command.run(List.of("sh", "-c", generate, keytool, keys.toString(), PASSWORD), Map.of(), "");
    var managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    char[] password = PASSWORD.toCharArray();
    managers.init(KeyStore.getInstance(keys.toFile(), password), password);
    var context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    return context;
  }

  /** The environment in which bin/penstock has that home, and trusts this registry alone. */
  Map<String, String> client() {
    String flags =
        "-Duser.home=%s -Djavax.net.ssl.trustStore=%s -Djavax.net.ssl.trustStorePassword=%s"
            .formatted(home, keys, PASSWORD);
    return Map.of("PENSTOCK_JAVA_OPTIONS", flags, "XDG_CACHE_HOME", home.toString());
  }

  String host() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  /** Adds an image with no files, for amd64 and arm64, and returns its name. */
  String emptyImage() {
    String list =
        """
        {"schemaVersion": 2, "mediaType": "%sdistribution.manifest.list.v2+json",
         "manifests": [%s, %s]}"""
            .formatted(TYPE, emptyImage("amd64"), emptyImage("arm64"));
    content.put("/v2/empty/manifests/latest", list.getBytes(UTF_8));
    return host() + "/empty";
  }

  private String emptyImage(String architecture) {
    String platform = "\"os\": \"linux\", \"architecture\": \"" + architecture + '"';
    String config = add("container.image.v1+json", "{" + platform + "}");
    String manifest =
        """
        {"schemaVersion": 2, "mediaType": "%sdistribution.manifest.v2+json",
         "config": {%s}, "layers": []}"""
            .formatted(TYPE, config);
    return "{%s, \"platform\": {%s}}"
        .formatted(add("distribution.manifest.v2+json", manifest), platform);
  }

  /** Returns the fields by which a manifest refers to it. */
  private String add(String type, String json) {
    return "\"mediaType\": \"%s\", \"size\": %d, \"digest\": \"%s\""
        .formatted(TYPE + type, json.length(), keep(json.getBytes(UTF_8)));
  }

  boolean has(String digest) {
    return content.containsKey(digest);
  }

  String text(String digestOrPath) {
    return new String(content.get(digestOrPath), UTF_8);
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      byte[] body = exchange.getRequestBody().readAllBytes();
      var headers = exchange.getResponseHeaders();
      switch (exchange.getRequestMethod()) {
        case "POST" -> {
          headers.set("Location", path + uploads.incrementAndGet());
          exchange.sendResponseHeaders(202, -1);
        }
        case "PATCH" -> {
          content.put(path, body);
          headers.set("Location", path);
          exchange.sendResponseHeaders(202, -1);
        }
        case "PUT" -> {
          headers.set("Docker-Content-Digest", keep(content.computeIfAbsent(path, any -> body)));
          exchange.sendResponseHeaders(201, -1);
        }
        case "GET" -> {
          byte[] found = content.getOrDefault(path, content.get(path.replaceFirst(".*/", "")));
          exchange.sendResponseHeaders(found == null ? 404 : 200, 0);
          exchange.getResponseBody().write(found == null ? new byte[0] : found);
        }
        // A HEAD finds nothing, so that everything is pushed.
        default -> exchange.sendResponseHeaders(404, -1);
      }
    }
  }

  private String keep(byte[] bytes) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(bytes);
      String digest = "sha256:" + HexFormat.of().formatHex(hash);
      content.put(digest, bytes);
      return digest;
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
