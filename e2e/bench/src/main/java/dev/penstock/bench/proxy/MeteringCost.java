package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "metering",
    description = "What a budget adds to a download, and the CPU for a charge.")
public final class MeteringCost implements Callable<Integer> {
  private static final int DOWNLOAD_BYTES = 10_000_000;
  private static final String BUDGET =
      "{name: %s, match: [{path: %s}], key: [{header: X-Tenant}], budget: {scope: Pod, cost: %s, whenSpent: Interrupt, perKey: {limit: 1000T, per: 1s}}}";

  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed()) {
      Enforcer enforcer =
          Enforcer.start(
              testbed,
              "Penstock",
              Proxies.application(testbed, DOWNLOAD_BYTES, DOWNLOAD_BYTES + 1).port(),
              List.of(
                  Proxies.ratePerTenant("tenants", "/*", 1_000_000_000),
                  Proxies.IN_FLIGHT,
                  BUDGET.formatted("bytes", "/files/" + DOWNLOAD_BYTES, "{responseBytes: 1}"),
                  BUDGET.formatted("rows", "/query", "{reported: {rows: 1}}")));
      Server proxy = enforcer.proxy();
      String tenants = Load.tenants(1000);
      String charge = "wrk.method = 'POST'; wrk.body = '{\"rows\": 3}'";
      String charges = "/v1/requests/" + admitWork(enforcer.api()) + "/charges";
      comparison.print(
          "A charge through the local API: 64 connections",
          List.of(
              new CpuComparison.Entry(
                  "a charge", enforcer.api(), Load.admitted(testbed, charges, 64, charge)),
              new CpuComparison.Entry(
                  "a proxied request", proxy, Load.admitted(testbed, "/", 64, tenants))));
      comparison.print(
          "A download of 10 MB: 4 connections",
          List.of(
              new CpuComparison.Entry(
                  "metered", proxy, Load.admitted(testbed, "/files/" + DOWNLOAD_BYTES, 4, tenants)),
              new CpuComparison.Entry(
                  "not metered",
                  proxy,
                  Load.admitted(testbed, "/files/" + (DOWNLOAD_BYTES + 1), 4, tenants))));
    }
    return 0;
  }

  private static String admitWork(Server api) throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(api.url("/v1/requests")))
            .version(HttpClient.Version.HTTP_1_1)
            .POST(
                HttpRequest.BodyPublishers.ofString("{\"path\": \"/query\", \"timeout\": \"5m\"}"))
            .build();
    String answer =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body();
    return new JsonObject(answer).getString("id");
  }
}
