package dev.penstock.e2e.node;

import static dev.penstock.e2e.harness.Local.unchecked;

import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Command;
import dev.penstock.testkit.Project;
import java.nio.file.Files;
import java.nio.file.Path;

/** The application in one namespace: a Deployment of nginx with one pod, and its Service. */
record Shop(Node node, String namespace) {
  private static final String FILES = "charts/src/test/resources/node/";

  static String manifest(String name) {
    return Project.read(FILES + name);
  }

  String kubectl(String arguments) {
    return node.kubectl("--namespace=" + namespace + " " + arguments);
  }

  String apply(String yaml) {
    return node.apply("--namespace=" + namespace, yaml);
  }

  void addLabel() {
    kubectl(
        "patch deployment shop -p "
            + "{\"spec\":{\"template\":{\"metadata\":{\"labels\":{\"penstock.dev/inject\":\"true\"}}}}}");
  }

  /** Waits until the old pod is gone too. */
  void awaitRollout() {
    kubectl("rollout status deployment/shop --timeout=4m");
    Local.await("one pod", () -> kubectl("get pods -l app=shop -o name").lines().count() == 1);
  }

  void awaitReady(String policy) {
    kubectl("wait throttlepolicy/" + policy + " --for=condition=Ready --timeout=3m");
  }

  /** A field of the pod, by its JSONPath. */
  String pod(String path) {
    return kubectl("get pods -l app=shop -o jsonpath={.items[0]" + path + "}");
  }

  String inEnforcer(String command) {
    return kubectl("exec deployment/shop -c penstock -- " + command);
  }

  String url() {
    return "http://" + kubectl("get service shop -o jsonpath={.spec.clusterIP}");
  }

  /** The status of one request through the Service. */
  int get(String path, String header) {
    return Integer.parseInt(
        node.run(
            "curl",
            "-sS",
            "--noproxy",
            "*",
            "-m60",
            "-o/dev/null",
            "-w%{http_code}",
            "-H",
            header,
            url() + path));
  }

  /**
   * Calls the Service on kept-alive connections as 1,000 tenants, until stopped or ten minutes
   * pass.
   */
  Load load(Path work, int connections, int pauseMillis) {
    Path log = work.resolve("wrk-" + namespace + ".log");
    String script = Project.file(FILES + "tenants.lua").toString();
    return new Load(
        node.start(
            log,
            "wrk",
            "-t1",
            "-c" + connections,
            "-d10m",
            "--timeout=60s",
            "-s",
            script,
            url(),
            "--",
            "" + pauseMillis),
        log);
  }

  record Load(Process wrk, Path log) {
    /** Returns wrk's summary. */
    String stop() {
      Command.signal(wrk, "INT");
      unchecked(wrk::waitFor);
      return unchecked(() -> Files.readString(log));
    }
  }
}
