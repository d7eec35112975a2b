package dev.penstock.e2e.demo;

import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Load;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.harness.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A limit's life: tried as a dry run, enforced, edited under load, and broken by a typo. */
final class Story {
  static final String NAMESPACE = "demo";

  /** A day's worth refills too slowly to blur the counts, however slow this machine is. */
  private static final String POLICY =
      """
      apiVersion: penstock.dev/v1alpha1
      kind: ThrottlePolicy
      metadata: {name: shop}
      spec:
        selector: {matchLabels: {app: shop}}
        mode: %s
        limits:
        - name: api
          match: [{path: /api/*}]
          key: [{header: X-Tenant, show: true}]
          rate: {scope: Pod, perKey: {limit: %s, per: 1d}}
      """;

  private final Cluster cluster;
  private final Narrator narrator;
  private final Sandbox shop;
  private List<EnforcedPod> pods = List.of();

  Story(Cluster cluster, Narrator narrator) {
    this.cluster = cluster;
    this.narrator = narrator;
    this.shop = cluster.sandbox(NAMESPACE);
  }

  void tell() {
    narrator.say("Starting the operator, and two pods: an enforcer before a sample application.");
    cluster.startOperator();
    cluster.leader();
    pods = shop.startPods("shop", 2);
    dryRun();
    enforce();
    editUnderLoad();
    typo();
    narrator.say(
        "\nEverything shown was checked. docs/guides/dry-run.md does the same in your cluster.");
  }

  private void dryRun() {
    narrator.chapter("Try a limit as a dry run");
    narrator.show("kubectl apply -f shop.yaml", POLICY.formatted("DryRun", 20));
    applyAndWait("DryRun", 20);
    narrator.say("To each pod, acme sends 100 requests, globex 30 and initech 10.");
    narrator.check("all of acme's pass", Map.of(200, 200L), send("acme", 100));
    narrator.check("all of globex's pass", Map.of(200, 60L), send("globex", 30));
    narrator.check("all of initech's pass", Map.of(200, 20L), send("initech", 10));

    narrator.chapter("See whom it would have refused");
    narrator.say("Counts are written every 10 s at most, to spare etcd.");
    var expected = Map.of("acme", 160L, "globex", 20L);
    Local.await("the violations", () -> violations().equals(expected));
    showPolicies();
    narrator.show("kubectl get throttleviolations", shop.table("throttleviolations"));
    narrator.check("it would have refused 180", 180L, count("wouldRefuse"));
    narrator.check("acme and globex are listed, and initech is not", expected, violations());
  }

  private void enforce() {
    narrator.chapter("Enforce it");
    narrator.say("mode: DryRun becomes mode: Enforce. No pod restarts, and no bucket refills.");
    applyAndWait("Enforce", 20);
    narrator.check(
        "initech, with 10 left on each pod, gets exactly those",
        Map.of(200, 20L, 429, 10L),
        send("initech", 15));
    Reply refusal = Connection.once(pods.get(0).port(), "/api/orders", "X-Tenant: acme");
    String headers =
        new TreeMap<>(refusal.headers())
            .entrySet().stream()
                .map(header -> header.getKey() + ": " + header.getValue() + "\n")
                .collect(Collectors.joining());
    narrator.show(
        "curl -i -H 'X-Tenant: acme' " + address(pods.get(0)) + "/api/orders",
        "HTTP/1.1 " + refusal.status() + "\n" + headers + "\n" + refusal.body() + "\n");
    narrator.check("acme is refused", 429, refusal.status());
  }

  private void editUnderLoad() {
    narrator.chapter("Edit it under load");
    narrator.say("While acme keeps calling both pods, the limit rises from 20 to 30, 40 and 50.");
    var load = new Load();
    pods.forEach(pod -> load.add(pod.port(), Duration.ofMillis(2), "/api/cart", "X-Tenant: acme"));
    List.of(30, 40, 50).forEach(limit -> applyAndWait("Enforce", limit));
    Local.await("acme to use what it was given", () -> load.count(200) >= 60);
    Map<Integer, Long> answers = load.stop();
    narrator.check(
        "no connection broke, and no request failed", Set.of(200, 429), answers.keySet());
    narrator.check("acme got the 30 more on each pod, and not a fresh 50", 60L, load.count(200));
    showPolicies();
  }

  private void typo() {
    narrator.chapter("Make a mistake");
    narrator.say("Someone writes limit: 30m. With the chart's webhook, kubectl would refuse it.");
    shop.apply(POLICY.formatted("Enforce", "30m"));
    Local.await("Stalled", () -> !shop.condition("shop", "Stalled").isMissingNode());
    showPolicies();
    narrator.check(
        "the last good version stays in force", Map.of(200, 100L, 429, 20L), send("hooli", 60));
    applyAndWait("Enforce", 50);
    narrator.check("once fixed, it is on both pods", "2/2", status("pods"));
  }

  void handOver() {
    narrator.chapter("Over to you");
    narrator.say("export KUBECONFIG=" + cluster.api().kubeconfig());
    narrator.say("kubectl --namespace " + NAMESPACE + " get throttlepolicies,throttleviolations");
    pods.forEach(pod -> narrator.say("curl -i -H 'X-Tenant: me' " + address(pod) + "/api/orders"));
    narrator.say("\nLogs are in " + cluster.folder() + ". Ctrl-C stops and removes everything.");
  }

  private void applyAndWait(String mode, int limit) {
    shop.apply(POLICY.formatted(mode, limit));
    shop.awaitReady("shop");
  }

  private Map<Integer, Long> send(String tenant, int toEachPod) {
    var answers = new TreeMap<Integer, Long>();
    for (EnforcedPod pod : pods) {
      Load.send(pod.port(), toEachPod, "/api/orders", "X-Tenant: " + tenant)
          .forEach((status, count) -> answers.merge(status, count, Long::sum));
    }
    return answers;
  }

  private void showPolicies() {
    narrator.show("kubectl get throttlepolicies", shop.table("throttlepolicies"));
  }

  private Map<String, Long> violations() {
    return shop.violations().stream()
        .collect(
            Collectors.toMap(
                row -> row.path("key").asString(""),
                row -> row.path("count").asLong(0),
                Long::max));
  }

  private String status(String field) {
    return shop.policy("shop").path("status").path(field).asString("");
  }

  private long count(String field) {
    return Long.parseLong(status(field));
  }

  private static String address(EnforcedPod pod) {
    return "http://" + Local.HOST + ":" + pod.port();
  }
}
