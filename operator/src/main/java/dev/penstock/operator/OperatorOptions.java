package dev.penstock.operator;

import dev.penstock.operator.admission.WebhookOptions;
import dev.penstock.policy.value.Durations;
import io.vertx.core.net.HostAndPort;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The operator's flags. */
final class OperatorOptions {
  private static final Duration SHORTEST_LEASE = Duration.ofSeconds(2);

  @Option(
      names = "--namespace",
      required = true,
      paramLabel = "NAME",
      description = "The operator's own namespace, which holds its Lease and its Secret.")
  String namespace = "";

  @Option(
      names = "--watch-namespace",
      paramLabel = "NAME",
      description = "Serve only this namespace; may be repeated. Default: all.")
  Set<String> watchedNamespaces = new LinkedHashSet<>();

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The cluster to use. Default: the one that this pod runs in.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "HTTPS, for pods and webhooks. Default: ${DEFAULT-VALUE}.")
  HostAndPort listen = HostAndPort.create("0.0.0.0", 9443);

  @Option(
      names = "--admin",
      paramLabel = "HOST:PORT",
      description = "/healthz, /readyz and /metrics. Default: ${DEFAULT-VALUE}.")
  HostAndPort admin = HostAndPort.create("0.0.0.0", 8080);

  @Option(
      names = "--service",
      paramLabel = "NAME",
      description = "The Service whose port 443 leads to --listen. Default: ${DEFAULT-VALUE}.")
  String service = "penstock";

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "Where pods reach the operator, if not through --service.")
  @Nullable URI url;

  @Option(
      names = "--advertise",
      paramLabel = "HOST",
      description = "Where other replicas reach this one. Default: ${DEFAULT-VALUE}.")
  String advertise = "127.0.0.1";

  @Option(
      names = "--webhook-configuration",
      paramLabel = "NAME",
      description =
          "The webhook configurations whose caBundle to keep current; empty for none."
              + " Default: ${DEFAULT-VALUE}.")
  String webhookConfiguration = "penstock";

  @Option(
      names = "--enforcer-role",
      paramLabel = "NAME",
      description = "The ClusterRole that lets pods watch policies. Default: ${DEFAULT-VALUE}.")
  String enforcerRole = "penstock-enforcer";

  @Option(
      names = "--lease-duration",
      paramLabel = "DURATION",
      description = "How long a leader that has crashed is waited for. Default: 15s.")
  Duration leaseDuration = Duration.ofSeconds(15);

  @Mixin WebhookOptions admission = new WebhookOptions();

  String publicUrl() {
    return url != null ? "https://" + url.getAuthority() : "https://" + serviceHost() + ":443";
  }

  String advertisedAddress() {
    return (advertise.contains(":") ? "[" + advertise + "]" : advertise) + ":" + listen.port();
  }

  /** Every name by which this replica is called. */
  Set<String> hosts() {
    var hosts = new LinkedHashSet<String>();
    hosts.add(serviceHost());
    hosts.add(advertise);
    if (url != null) {
      hosts.add(url.getHost().replaceAll("[\\[\\]]", ""));
    }
    return hosts;
  }

  private String serviceHost() {
    return service + "." + namespace + ".svc";
  }

  static HostAndPort address(String text) {
    HostAndPort address = HostAndPort.parseAuthority(text, -1);
    if (address == null || address.port() < 1 || address.host().isEmpty()) {
      throw new IllegalArgumentException("expected HOST:PORT");
    }
    return address;
  }

  static URI httpsUrl(String text) {
    URI url = URI.create(text);
    if (!"https".equals(url.getScheme()) || url.getHost() == null || url.getPath().length() > 1) {
      throw new IllegalArgumentException("expected https://HOST:PORT");
    }
    return url;
  }

  static Duration lease(String text) {
    Duration lease = Durations.parse(text);
    if (lease.compareTo(SHORTEST_LEASE) < 0 || lease.toNanosPart() != 0) {
      throw new IllegalArgumentException("expected whole seconds, and at least 2s");
    }
    return lease;
  }
}
