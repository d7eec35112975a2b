package dev.penstock.bench.proxy;

import static java.util.stream.Collectors.joining;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Peers;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.bench.proxy.CpuComparison.Entry;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "tokens", description = "CPU for a request with a JWT, and a flood of forged ones.")
public final class TokenCost implements Callable<Integer> {
  private static final int CALLERS = 1000;
  private static final int SECONDS = 4;
  private static final int KNOWN_PER_SECOND = 1000;
  private static final int NEW_PER_SECOND = 25;

  /** Ten cores' worth, at 364 µs for each. */
  private static final int FORGED_PER_SECOND = 27_500;

  /** A request whose token does not count is refused, which fails the run. */
  @Mixin final CpuComparison comparison = new CpuComparison();

  @Option(names = "--flood-only", description = "Leaves out the comparison of CPU.")
  boolean floodOnly;

  @Override
  public Integer call() throws Exception {
    var rsa = new BenchIssuer(JWSAlgorithm.RS256, new RSAKeyGenerator(2048).keyID("rs").generate());
    var ec =
        new BenchIssuer(JWSAlgorithm.ES256, new ECKeyGenerator(Curve.P_256).keyID("es").generate());
    List<String> ecTokens = ec.tokens(CALLERS);
    try (Testbed testbed = new Testbed()) {
      int application = Proxies.application(testbed).port();
      var keys = new JWKSet(List.of(rsa.key(), ec.key()));
      Path policy =
          testbed.write(
              "jwt.yaml",
              """
              apiVersion: penstock.dev/v1alpha1
              kind: ThrottlePolicy
              metadata: {name: bench}
              spec:
                selector: {}
                trustedProxies: [127.0.0.1/32]
                jwt: [{issuer: "%s", audiences: [shop], jwks: '%s'}]
                limits:
                - name: callers
                  key: [{claim: sub}]
                  rate:
                    scope: Pod
                    perKey: {limit: 1, per: 1h}
                    overrides: [{match: [{claims: [{name: plan, value: pro}]}], limit: 1, burst: 1000000000}]
                - %s
              """
                  .formatted(BenchIssuer.ISSUER, keys, Proxies.IN_FLIGHT));
      Enforcer penstock = Enforcer.start(testbed, "Penstock", application, policy);
      Load es256 = load(testbed, ecTokens);
      if (floodOnly) {
        es256.run(penstock.proxy(), 8);
      } else {
        Load rs256 = load(testbed, rsa.tokens(CALLERS));
        Server byHeader = new Proxies(testbed, application, Proxies.Verdict.ADMIT_ALL).penstock();
        comparison.print(
            "A request with a token: 64 connections, 1,000 callers",
            List.of(
                new Entry("Penstock, RS256", penstock.proxy(), rs256),
                new Entry("Penstock, ES256", penstock.proxy(), es256),
                new Entry(
                    "Penstock, a header key and no token",
                    byHeader,
                    Load.admitted(testbed, "/", 64, Load.tenants(CALLERS))),
                new Entry("HAProxy, RS256", haproxy(testbed, application, rsa), rs256),
                new Entry("HAProxy, ES256", haproxy(testbed, application, ec), es256)));
      }
      printFloods(penstock, ec, ecTokens);
    }
    return 0;
  }

  private static Load load(Testbed testbed, List<String> tokens) {
    String script =
        """
        local requests, n = {%s}, 0
        function init()
          for i, token in ipairs(requests) do
            requests[i] = wrk.format(nil, nil, {Authorization = "Bearer " .. token})
          end
        end
        function request()
          n = (n + 7919) %% #requests
          return requests[n + 1]
        end
        """
            .formatted(tokens.stream().collect(joining("', '", "'", "'")));
    return Load.admitted(testbed, "/", 64, script);
  }

  private static Server haproxy(Testbed testbed, int application, BenchIssuer issuer)
      throws Exception {
    return Peers.haproxy(
        testbed,
        """
        stick-table type string len 64 size 100k expire 1h store http_req_rate(1h)
        http-request set-var(txn.token) http_auth_bearer
        http-request set-var(txn.now) date
        http-request deny unless { var(txn.token),jwt_verify("%s","%s") -m int 1 }
        http-request deny unless { var(txn.token),jwt_payload_query('$.iss') -m str %s }
        http-request deny unless { var(txn.token),jwt_payload_query('$.aud') -m str shop }
        http-request deny unless { var(txn.token),jwt_payload_query('$.exp','int'),sub(txn.now) -m int gt 0 }
        http-request track-sc0 var(txn.token),jwt_payload_query('$.sub')
        http-request deny deny_status 429 if { sc_http_req_rate(0) gt 1000000000 }
        server application 127.0.0.1:%d maxconn 1000
        """
            .formatted(
                issuer.algorithm(),
                testbed.write(issuer.algorithm() + ".pem", issuer.publicPem()),
                BenchIssuer.ISSUER,
                application));
  }

  private static void printFloods(Enforcer penstock, BenchIssuer issuer, List<String> known)
      throws Exception {
    Server proxy = penstock.proxy();
    List<String> callers = requests(known, "10.1");
    List<String> forged = requests(BenchIssuer.forgeries(known), "10.2").subList(0, 100);
    List<String> junk =
        forged.stream()
            .map(request -> request.replaceAll("(Bearer .*)\\.(.*)\\.", "$1-$2-"))
            .toList();
    // Compiles the paths of a refusal and of a verification.
    measure(proxy, issuer, callers, junk);
    measure(proxy, issuer, callers, forged);

    var table =
        new Table(
            "Latency in µs of 1,000 requests a second with known ES256 tokens, and 25 with new ones",
            "flood",
            "a second",
            "known, p50",
            "known, p99",
            "new, p50",
            "new, p99",
            "resident MiB");
    print(table, "none", measure(proxy, issuer, callers, List.of()), proxy);
    print(table, "not JWTs, so never verified", measure(proxy, issuer, callers, junk), proxy);
    print(table, "forged ES256", measure(proxy, issuer, callers, forged), proxy);
    System.out.println("\nPeak resident MiB: " + Table.format(proxy.peakResidentMiB()));
  }

  private record Result(
      double floodPerSecond, OpenLoop.Percentiles known, OpenLoop.Percentiles fresh) {}

  private static Result measure(
      Server proxy, BenchIssuer issuer, List<String> callers, List<String> flood) throws Exception {
    List<String> newcomers = requests(issuer.tokens(NEW_PER_SECOND * SECONDS), "10.3");
    FutureTask<Double> sent =
        inBackground(
            () -> flood.isEmpty() ? 0 : Flood.run(proxy, flood, FORGED_PER_SECOND, SECONDS + 2));
    Thread.sleep(flood.isEmpty() ? 0 : 1500);
    var fresh = inBackground(() -> OpenLoop.run(proxy, NEW_PER_SECOND, SECONDS, newcomers::get));
    var known = OpenLoop.run(proxy, KNOWN_PER_SECOND, SECONDS, i -> callers.get(i % CALLERS));
    return new Result(sent.get(), known, fresh.get());
  }

  private static void print(Table table, String name, Result result, Server proxy) {
    table.row(
        name,
        result.floodPerSecond(),
        result.known().p50(),
        result.known().p99(),
        result.fresh().p50(),
        result.fresh().p99(),
        proxy.residentMiB());
  }

  /** Each comes from an address of its own in that /16. */
  private static List<String> requests(List<String> tokens, String network) {
    return IntStream.range(0, tokens.size())
        .mapToObj(
            i ->
                "GET / HTTP/1.1\r\nHost: bench\r\nX-Forwarded-For: %s.%d.%d\r\nAuthorization: Bearer %s\r\n\r\n"
                    .formatted(network, i / 256, i % 256, tokens.get(i)))
        .toList();
  }

  private static <T> FutureTask<T> inBackground(Callable<T> work) {
    var task = new FutureTask<>(work);
    Thread.ofPlatform().daemon().start(task);
    return task;
  }
}
