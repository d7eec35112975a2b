package dev.penstock.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import dev.penstock.report.Report.LimitReport;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.Violation;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.ByteArrayInputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** A ready Pod with no process, for which the caller speaks to the operator. */
public record ScriptedPod(Pod object, String token) {
  public static ScriptedPod create(Cluster cluster, Sandbox sandbox, String app) {
    Pod pod = sandbox.createPod(app, true);
    sandbox.setReady(pod, true);
    return new ScriptedPod(pod, cluster.api().token(pod, PodReport.AUDIENCE));
  }

  public String name() {
    return object.getMetadata().getName();
  }

  /** Says that these policies are in force, and that each limit has refused so many more. */
  public static PodReport reportOf(
      long sequence, List<Policy> policies, long refused, List<Violation> worst) {
    var reports = new ArrayList<PolicyReport>();
    for (Policy policy : policies) {
      var limits =
          policy.limits().stream()
              .map(
                  limit ->
                      new LimitReport(
                          limit.name(),
                          limit.revision(),
                          Instant.EPOCH,
                          limit.mode(),
                          refused,
                          0,
                          refused,
                          0,
                          worst,
                          false,
                          null,
                          List.of()))
              .toList();
      reports.add(new PolicyReport(policy.name(), policy.generation(), null, limits));
    }
    return new PodReport("scripted", sequence, false, new Report(reports));
  }

  public Reply report(Connection operator, PodReport report) {
    return post(operator, new String(report.encode(), UTF_8));
  }

  public Reply post(Connection operator, String body) {
    return operator.send("POST", PodReport.PATH, body, "Authorization: Bearer " + token);
  }

  /**
   * Trusts the authorities in the operator's Secret, which are those in each {@link
   * NamespaceConfig}.
   */
  public static SSLContext trustingOperator(Cluster cluster) {
    var secrets = cluster.client().secrets().inNamespace(Cluster.OPERATOR_NAMESPACE);
    byte[] pem =
        Base64.getDecoder().decode(secrets.withName("penstock-ca").get().getData().get("ca.crt"));
    return Local.unchecked(
        () -> {
          var store = KeyStore.getInstance(KeyStore.getDefaultType());
          store.load(null, null);
          var reader = CertificateFactory.getInstance("X.509");
          for (var ca : reader.generateCertificates(new ByteArrayInputStream(pem))) {
            store.setCertificateEntry("ca-" + store.size(), ca);
          }
          var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
          trust.init(store);
          var context = SSLContext.getInstance("TLS");
          context.init(null, trust.getTrustManagers(), null);
          return context;
        });
  }

  public static Connection connect(SSLContext trust, Cluster.Operator operator) {
    return Local.unchecked(
        () -> {
          var socket =
              (SSLSocket) trust.getSocketFactory().createSocket(Local.HOST, operator.port());
          var checks = socket.getSSLParameters();
          checks.setEndpointIdentificationAlgorithm("HTTPS");
          socket.setSSLParameters(checks);
          // The operator does not wait long for a handshake.
          socket.startHandshake();
          return new Connection(socket);
        });
  }
}
