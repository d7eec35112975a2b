package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Peers;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * An application, and each proxy set up before it for the same job: a rate for each {@code
 * X-Tenant}, a limit on requests in flight, and {@code X-Forwarded-For}.
 */
public final class Proxies {
  /** How the rate is set. */
  public enum Verdict {
    ADMIT_ALL(1_000_000_000),
    REFUSE_ALL(1);

    private final int tokens;

    Verdict(int tokens) {
      this.tokens = tokens;
    }
  }

  static final String IN_FLIGHT = "{name: in-flight, concurrency: {total: {limit: 1000}}}";

  private final Testbed testbed;
  private final int port;
  private final Verdict verdict;

  Proxies(Testbed testbed, int applicationPort, Verdict verdict) {
    this.testbed = testbed;
    this.port = applicationPort;
    this.verdict = verdict;
  }

  /** Answers {@code /files/N} with that many bytes, if asked to here, and all else with three. */
  static Server application(Testbed testbed, int... fileSizes)
      throws IOException, InterruptedException {
    Path files = Files.createDirectories(testbed.folder().resolve("files"));
    for (int size : fileSizes) {
      Files.write(files.resolve(Integer.toString(size)), new byte[size]);
    }
    return Peers.nginx(
        testbed,
        Testbed.Core.LOAD,
        "sendfile on; open_file_cache max=10;",
        "location / { return 200 \"ok\\n\"; } location /files/ { root .; }");
  }

  /** It refills so slowly that no key is forgotten during a run. */
  static String ratePerTenant(String name, String path, long burst) {
    return "{name: %s, match: [{path: %s}], key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 1, per: 1h, burst: %d}}}"
        .formatted(name, path, burst);
  }

  public static List<String> limits(Verdict verdict) {
    return List.of(ratePerTenant("tenants", "/*", verdict.tokens), IN_FLIGHT);
  }

  Server penstock() throws IOException, InterruptedException {
    return Enforcer.start(testbed, "Penstock", port, limits(verdict)).proxy();
  }

  Server nginx() throws IOException, InterruptedException {
    // Large buffers and no spooling to disk are what make it cheapest for large bodies.
    return nginx(
        """
        proxy_pass http://application;
        proxy_http_version 1.1;
        proxy_set_header Connection "";
        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        proxy_buffers 8 128k;
        proxy_max_temp_file_size 0;
        """);
  }

  Server nginxForGrpc() throws IOException, InterruptedException {
    return nginx(
        """
        grpc_pass grpc://application;
        grpc_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        """);
  }

  private Server nginx(String forwarding) throws IOException, InterruptedException {
    return Peers.nginx(
        testbed,
        Testbed.Core.MEASURED,
        """
        limit_req_zone $http_x_tenant zone=tenants:16m rate=%s;
        limit_conn_zone $server_port zone=in_flight:1m;
        limit_req_status 429;
        limit_req_log_level info;
        upstream application { server 127.0.0.1:%d; keepalive 256; keepalive_requests 1000000000; }
        """
            .formatted(verdict == Verdict.ADMIT_ALL ? "1000000r/s" : "1r/m", port),
        "http2 on; location / { limit_req zone=tenants %s; limit_conn in_flight 1000; %s }"
            .formatted(verdict == Verdict.ADMIT_ALL ? "burst=1000000 nodelay" : "", forwarding));
  }

  Server haproxy() throws IOException, InterruptedException {
    return Peers.haproxy(
        testbed,
        """
        stick-table type string size 100k expire 1h store http_req_rate(1h)
        http-request track-sc0 req.hdr(x-tenant)
        http-request deny deny_status 429 if { sc_http_req_rate(0) gt %d }
        server application 127.0.0.1:%d maxconn 1000
        """
            .formatted(verdict.tokens, port));
  }

  Server traefik() throws IOException, InterruptedException {
    return Peers.traefik(
        testbed,
        """
        http:
          routers:
            all: {rule: "PathPrefix(`/`)", middlewares: [tenants, in-flight], service: application}
          middlewares:
            tenants:
              rateLimit: {average: 1, period: 1h, burst: %d, sourceCriterion: {requestHeaderName: X-Tenant}}
            in-flight:
              inFlightReq: {amount: 1000}
          services:
            application:
              loadBalancer: {servers: [{url: "http://127.0.0.1:%d"}]}
        """
            .formatted(verdict.tokens, port));
  }

  /** Its standard build has no limiter, so it only forwards. */
  Server caddy() throws IOException, InterruptedException {
    return Peers.caddy(
        testbed,
        "reverse_proxy 127.0.0.1:%d {\ntransport http {\nkeepalive_idle_conns_per_host 256\n}\n}"
            .formatted(port));
  }
}
