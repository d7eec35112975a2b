import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A pipeline that keeps to the pools of ../asset-pipeline.yaml: it ingests an asset, derives a crop
 * from it, and syncs both to an archive. The assets are make-believe, of 612 MB each. The archive is
 * a folder, and is offline for as long as that folder is missing.
 *
 * <p>Usage: java Pipeline.java PORT LOCAL_API_PORT ARCHIVE
 */
public final class Pipeline {
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ExecutorService workers = Executors.newCachedThreadPool();
  private final String pools;
  private final Path archive;

  private Pipeline(int apiPort, Path archive) {
    this.pools = "http://127.0.0.1:" + apiPort + "/v1/pools/pipeline/";
    this.archive = archive;
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 3) {
      System.err.println("Usage: java Pipeline.java PORT LOCAL_API_PORT ARCHIVE");
      System.exit(2);
    }
    var pipeline = new Pipeline(Integer.parseInt(args[1]), Path.of(args[2]));
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.createContext("/assets", pipeline::serve);
    server.setExecutor(pipeline.workers);
    server.start();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      boolean isNewAsset =
          exchange.getRequestMethod().equals("POST")
              && exchange.getRequestURI().getPath().equals("/assets");
      // Other requests, such as an update of metadata, take no room.
      exchange.sendResponseHeaders(isNewAsset ? ingest(UUID.randomUUID().toString()) : 204, -1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The entrance does not wait: a client that is refused still has its asset. */
  private int ingest(String id) throws IOException, InterruptedException {
    int status = call("PUT", "originals/holds/" + id, hold("612M")).statusCode();
    if (status != 201) {
      return status;
    }
    workers.submit(
        () -> {
          derive(id);
          sync(id);
          return id;
        });
    return 202;
  }

  private void derive(String id) throws InterruptedException {
    insist("PUT", "derivatives/holds/" + id + "?wait=30s", hold("900M"));
    System.out.println("derived " + id);
  }

  private void sync(String id) throws IOException, InterruptedException {
    insist("PUT", "syncing/holds/" + id + "?wait=30s", hold("0"));
    while (!Files.isDirectory(archive)) {
      Thread.sleep(100);
    }
    Files.writeString(archive.resolve(id), "an original and its crop\n");
    for (String pool : new String[] {"syncing", "derivatives", "originals"}) {
      insist("DELETE", pool + "/holds/" + id, "");
    }
    System.out.println("synced " + id);
  }

  /** With a ttl, so that an asset which is lost with this process gives its room back. */
  private static String hold(String size) {
    return "{\"size\": \"" + size + "\", \"ttl\": \"24h\"}";
  }

  /** Later stages repeat a call until it passes, which is safe: a hold never counts twice. */
  private void insist(String method, String path, String body) throws InterruptedException {
    while (true) {
      String problem;
      try {
        HttpResponse<String> response = call(method, path, body);
        if (response.statusCode() < 300) {
          return;
        }
        problem = response.body().strip();
      } catch (IOException e) {
        problem = e.toString();
      }
      System.err.println(method + " " + path + ": " + problem);
      Thread.sleep(1000);
    }
  }

  private HttpResponse<String> call(String method, String path, String body)
      throws IOException, InterruptedException {
    var request =
        HttpRequest.newBuilder(URI.create(pools + path))
            .method(method, BodyPublishers.ofString(body));
    return client.send(request.build(), BodyHandlers.ofString());
  }
}
