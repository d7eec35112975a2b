package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.testkit.flood.Flood;
import dev.penstock.testkit.flood.HoldingApplication;
import dev.penstock.testkit.flood.Http2Frames;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;

/** Fills one enforcer's memory in every way at once, and then calls it as an ordinary client. */
final class EveryBound {
  private static final String LARGE = "x".repeat(60_000);
  private static final String KEYED = "match: [{path: /keys}], key: [{header: X-Key}]";
  private static final int KEYED_LIMITS = 8;

  private final Testbed testbed;
  private final Table table;
  private final List<Flood> floods = new ArrayList<>();

  EveryBound(Testbed testbed, Table table) {
    this.testbed = testbed;
    this.table = table;
  }

  private static List<String> limits() {
    List<String> limits =
        new ArrayList<>(
            List.of(
                "{name: once, match: [{path: /once}], rate: {scope: Pod, total: {limit: 1, per: 1h}}}",
                "{name: one, match: [{path: /queue}], concurrency: {total: {limit: 1}, queue: {size: 100000, timeout: 1h}}}",
                "{name: users, match: [{path: /hold}], key: [{header: X-User}], concurrency: {total: {limit: 100000}}}",
                "{name: rows, %s, budget: {scope: Pod, cost: {reported: {rows: 1}}, perKey: {limit: 9, per: 1s}}}"
                    .formatted(KEYED)));
    for (int i = 0; i < KEYED_LIMITS; i++) {
      limits.add(
          "{name: keys-%d, %s, rate: {scope: Pod, perKey: {limit: 9, per: 1000d}}}"
              .formatted(i, KEYED));
    }
    return limits;
  }

  /** Returns whether the ordinary client was served and limited. */
  boolean reach() throws IOException, InterruptedException {
    try (var application = new HoldingApplication()) {
      Enforcer enforcer = Enforcer.start(testbed, "Penstock", application.port(), limits());
      int proxy = enforcer.proxy().port();
      madeUpKeys(enforcer);
      String work =
          "{\"path\": \"/hold\", \"timeout\": \"1h\", \"headers\": {\"X-User\": \""
              + LARGE
              + "\"}}";
      String openWork =
          "POST /v1/requests HTTP/1.1\r\nContent-Length: " + work.length() + "\r\n\r\n" + work;
      add(enforcer, "heads that never end", Flood.of(proxy, 1200, "GET / HTTP/1.1\r\nA: " + LARGE));
      add(enforcer, "downloads that are not read", Flood.of(proxy, 200, get("/download", "")));
      add(enforcer, "waiters with large heads", Flood.of(proxy, 1000, get("/queue", LARGE)));
      add(enforcer, "open work with large keys", Flood.of(enforcer.api().port(), 500, openWork));
      add(
          enforcer,
          "HTTP/2 streams",
          Flood.of(proxy, 15, Http2Frames.streams(2000, "/events", "id=1")));
      add(
          enforcer,
          "event streams of another peer",
          Flood.ofOtherPeer(proxy, 3000, get("/events", "ada")));
      add(
          enforcer,
          "idle connections to the admin port",
          Flood.ofOtherPeer(enforcer.admin().port(), 1500, ""));

      List<Integer> statuses = new ArrayList<>();
      try (HttpClient client =
          HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
        for (String path : List.of("/", "/once", "/once")) {
          var request = HttpRequest.newBuilder(URI.create(enforcer.proxy().url(path))).build();
          statuses.add(client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode());
        }
      }
      row(enforcer, "and an ordinary client, expecting [200, 200, 429]", statuses);
      return statuses.equals(List.of(200, 200, 429));
    } finally {
      for (Flood flood : floods) {
        flood.close();
      }
    }
  }

  /**
   * Goes on until the keys have all the memory that they may have. Each request also leaves an id.
   */
  private void madeUpKeys(Enforcer enforcer) throws IOException, InterruptedException {
    String script =
        """
        local n = 0
        function init() n = os.time() % 1000 * 1e7 end
        function request() n = n + 1; return wrk.format(nil, nil, {["X-Key"] = tostring(n)}) end
        """;
    String file = testbed.write("keys.lua", script).toString();
    double keys = 0;
    for (double before = -1;
        keys > before * 1.02 && keys < 5e6;
        keys = enforcer.metric("penstock_keys")) {
      before = keys;
      testbed.run(List.of("wrk", "-t1", "-c32", "-d5s", "-s", file, enforcer.proxy().url("/keys")));
    }
    row(enforcer, "made-up keys, and their requests' ids", (long) keys + " keys");
  }

  private static String get(String path, String user) {
    return "GET " + path + " HTTP/1.1\r\nHost: a\r\nX-User: " + user + "\r\n\r\n";
  }

  private void add(Enforcer enforcer, String what, Flood flood)
      throws IOException, InterruptedException {
    floods.add(flood);
    Thread.sleep(2000);
    row(enforcer, "and " + what, flood.outcomes());
  }

  private void row(Enforcer enforcer, String what, Object outcome) throws IOException {
    long used = (long) enforcer.metric("penstock_memory_used_bytes") >> 20;
    table.row(
        what, outcome + ", " + used + " MiB of the budget", enforcer.proxy().peakResidentMiB());
  }
}
