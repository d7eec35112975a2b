package dev.penstock.e2e.node;

import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * A real Prometheus that finds Penstock's pods by the labels and ports that the PodMonitors name.
 */
final class Prometheus implements AutoCloseable {
  private static final String ADDRESS = "127.0.0.1:9090";
  private static final String JOB =
      """
      - job_name: %s
        honor_labels: true
        kubernetes_sd_configs: [{role: pod, kubeconfig_file: %s}]
        relabel_configs:
        - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: %1$s}
        - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      """;

  private final Node node;
  private final Process server;

  Prometheus(Node node, Path work) {
    this.node = node;
    String kubeconfig = node.run("printenv", "KUBECONFIG");
    Path config = work.resolve("prometheus.yaml");
    Local.write(
        config,
        "global: {scrape_interval: 1s}\nscrape_configs:\n"
            + JOB.formatted("metrics", kubeconfig)
            + JOB.formatted("penstock-admin", kubeconfig));
    server =
        node.start(
            work.resolve("prometheus.log"),
            "prometheus",
            "--config.file=" + config,
            "--storage.tsdb.path=" + work.resolve("prometheus"),
            "--web.listen-address=" + ADDRESS);
  }

  /** Every panel's query with its variables filled in, and every series that an alert reads. */
  static List<String> shippedQueries() throws IOException {
    List<String> queries = new ArrayList<>();
    for (String query : shipped("dashboard.json").findValuesAsString("expr")) {
      queries.add(
          query.replace("$__rate_interval", "5m").replaceAll("\\$(namespace|policy)", ".+"));
    }
    Pattern series = Pattern.compile("penstock_\\w+(\\{[^}]*})?");
    for (String rule : shipped("alerts.yaml").findValuesAsString("expr")) {
      series.matcher(rule).results().map(MatchResult::group).forEach(queries::add);
    }
    return queries;
  }

  boolean hasDataFor(String query) {
    try {
      return !node.run("promtool", "query", "instant", "http://" + ADDRESS, query).isEmpty();
    } catch (IllegalStateException notUpYet) {
      return false;
    }
  }

  @Override
  public void close() {
    server.destroyForcibly().onExit().join();
  }

  private static JsonNode shipped(String name) throws IOException {
    return new YAMLMapper().readTree(Project.read("charts/penstock/monitoring/" + name));
  }
}
