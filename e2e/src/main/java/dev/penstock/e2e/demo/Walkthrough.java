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

/** One limit, tried as a dry run, enforced, edited under load, and broken by a typo. */
final class Walkthrough {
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
  private final Transcript transcript;
  private final Sandbox shop;
  private List<EnforcedPod> pods = List.of();

  Walkthrough(Cluster cluster, Transcript transcript) {
    this.cluster = cluster;
    this.transcript = transcript;
    this.shop = cluster.sandbox(NAMESPACE);
  }

  void run() {
    transcript.say("Starting the operator, and two pods: an enforcer before a sample application.");
    cluster.startOperator();
    cluster.leader();
    pods = shop.startPods("shop", 2);
    dryRun();
    enforce();
    editUnderLoad();
    typo();
    transcript.say(
        "\nEverything shown was checked. docs/guides/dry-run.md does the same in your cluster.");
  }

  private void dryRun() {
    transcript.step("Try a limit as a dry run");
    transcript.show("kubectl apply -f shop.yaml", POLICY.formatted("DryRun", 20));
    applyAndWait("DryRun", 20);
    transcript.say("To each pod, acme sends 100 requests, globex 30 and initech 10.");
    transcript.check("all of acme's pass", Map.of(200, 200L), send("acme", 100));
    transcript.check("all of globex's pass", Map.of(200, 60L), send("globex", 30));
    transcript.check("all of initech's pass", Map.of(200, 20L), send("initech", 10));

    transcript.step("See whom it would have refused");
    transcript.say("Counts are written every 10 s at most, to spare etcd.");
    var expected = Map.of("acme", 160L, "globex", 20L);
    Local.await("the violations", () -> violations().equals(expected));
    // The status is written apart from the violations, and may come later.
    Local.await("the status", () -> count("wouldRefuse") >= 180);
    showPolicies();
    transcript.show("kubectl get throttleviolations", shop.table("throttleviolations"));
    transcript.check("it would have refused 180", 180L, count("wouldRefuse"));
    transcript.check("acme and globex are listed, and initech is not", expected, violations());
  }

  private void enforce() {
    transcript.step("Enforce it");
    transcript.say("mode: DryRun becomes mode: Enforce. No pod restarts, and no bucket refills.");
    applyAndWait("Enforce", 20);
    transcript.check(
        "initech, with 10 left on each pod, gets exactly those",
        Map.of(200, 20L, 429, 10L),
        send("initech", 15));
    Reply refusal = Connection.once(pods.get(0).port(), "/api/orders", "X-Tenant: acme");
    String headers =
        new TreeMap<>(refusal.headers())
            .entrySet().stream()
                .map(header -> header.getKey() + ": " + header.getValue() + "\n")
                .collect(Collectors.joining());
    transcript.show(
        "curl -i -H 'X-Tenant: acme' " + address(pods.get(0)) + "/api/orders",
        "HTTP/1.1 " + refusal.status() + "\n" + headers + "\n" + refusal.body() + "\n");
    transcript.check("acme is refused", 429, refusal.status());
  }

  private void editUnderLoad() {
    transcript.step("Edit it under load");
    transcript.say("While acme keeps calling both pods, the limit rises from 20 to 30, 40 and 50.");
    var load = new Load();
    pods.forEach(pod -> load.add(pod.port(), Duration.ofMillis(2), "/api/cart", "X-Tenant: acme"));
    List.of(30, 40, 50).forEach(limit -> applyAndWait("Enforce", limit));
    Local.await("acme to use what it was given", () -> load.count(200) >= 60);
    Map<Integer, Long> answers = load.stop();
    transcript.check(
        "no connection broke, and no request failed", Set.of(200, 429), answers.keySet());
    transcript.check("acme got the 30 more on each pod, and not a fresh 50", 60L, load.count(200));
    showPolicies();
  }

  private void typo() {
    transcript.step("Make a mistake");
    transcript.say("Someone writes limit: 30m. With the chart's webhook, kubectl would refuse it.");
    shop.apply(POLICY.formatted("Enforce", "30m"));
    Local.await("Stalled", () -> !shop.condition("shop", "Stalled").isMissingNode());
    showPolicies();
    transcript.check(
        "the last good version stays in force", Map.of(200, 100L, 429, 20L), send("hooli", 60));
    applyAndWait("Enforce", 50);
    transcript.check("once fixed, it is on both pods", "2/2", status("pods"));
  }

  void printAddresses() {
    transcript.step("Try it yourself");
    transcript.say("export KUBECONFIG=" + cluster.api().kubeconfig());
    transcript.say("kubectl --namespace " + NAMESPACE + " get throttlepolicies,throttleviolations");
    pods.forEach(
        pod -> transcript.say("curl -i -H 'X-Tenant: me' " + address(pod) + "/api/orders"));
    transcript.say("\nLogs are in " + cluster.folder() + ". Ctrl-C stops and removes everything.");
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
    transcript.show("kubectl get throttlepolicies", shop.table("throttlepolicies"));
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
