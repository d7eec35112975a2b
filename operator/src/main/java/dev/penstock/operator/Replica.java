package dev.penstock.operator;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpCallHandler;
import dev.penstock.operator.http.HttpEndpoint;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.http.LeaderForwarder;
import dev.penstock.operator.http.OperatorServer;
import dev.penstock.operator.http.PodAuthenticator;
import dev.penstock.operator.http.PodAuthenticator.Caller;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.memory.HeapShare;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.tls.CertificateManager;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every replica runs: webhooks, certificates, the election, and the API for pods. */
final class Replica implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
  private static final List<String> POD_PATHS = List.of(PodReport.PATH, "/v1/pools/");

  /** The API server takes no larger object, and a review of an update holds two. */
  private static final int MAX_REVIEW_BYTES = 7 << 20;

  private static final int MAX_WAITING_CALLS = 1000;

  /** One with TLS takes about 12 KiB. */
  private static final long MAX_CONNECTIONS = HeapShare.CONNECTIONS.bytes() / (12 << 10);

  private static final long MAX_ADMIN_CONNECTIONS = 256;

  private final Vertx vertx;
  private final KubernetesClient client;
  private final Clock clock;
  private final OperatorOptions options;
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final OperatorMetrics metrics = new OperatorMetrics(registry);
  private final CompletableFuture<Void> failure = new CompletableFuture<>();
  private final PodAuthenticator tokens;
  private final CertificateManager certificates;
  private final LeaderElection election;
  private final OperatorServer https;
  private final OperatorServer admin;
  private volatile CertificateManager.Current tls;
  private volatile LeaderForwarder forwarder;
  private volatile @Nullable Leader leader;
  private volatile boolean stopping;

  Replica(KubernetesClient client, Clock clock, OperatorOptions options) {
    this.client = client;
    this.clock = clock;
    this.options = options;
    tokens = new PodAuthenticator(client, 2 * MAX_CONNECTIONS);
    certificates =
        new CertificateManager(
            client, clock, options.namespace, options.hosts(), options.webhookConfiguration);
    tls = certificates.refresh();

    election =
        new LeaderElection(
            client,
            options.namespace,
            options.advertisedAddress(),
            options.leaseDuration,
            () -> Thread.startVirtualThread(this::lead),
            () -> fail(new IllegalStateException("this replica has lost the Lease")));
    var noFiles = new FileSystemOptions().setClassPathResolvingEnabled(false);
    vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2).setFileSystemOptions(noFiles));
    forwarder = new LeaderForwarder(vertx, tls.bundle());
    https = new OperatorServer(vertx, options.listen, tls.server(), endpoints(), MAX_CONNECTIONS);
    certificates.keepCurrent(this::use);
    new JvmMemoryMetrics().bindTo(registry);
    metrics.gauge("leader", () -> leader == null ? 0 : 1);
    admin = new OperatorServer(vertx, options.admin, null, adminEndpoints(), MAX_ADMIN_CONNECTIONS);
    LOG.info("Serving on {}", options.advertisedAddress());
    election.start();
  }

  /** Throws why this replica cannot go on. Kubernetes then starts a fresh one. */
  void awaitFailure() {
    failure.join();
  }

  private List<HttpEndpoint> endpoints() {
    var endpoints = new ArrayList<HttpEndpoint>();

    options
        .admission
        .handlers(client)
        .forEach(
            (path, hook) ->
                endpoints.add(new HttpEndpoint(path, MAX_REVIEW_BYTES, workers(4), hook)));
    for (String path : POD_PATHS) {
      Executor forPods = workers(8);
      endpoints.add(new HttpEndpoint(path, PodReport.MAX_BYTES, forPods, this::fromPod));
      endpoints.add(
          new HttpEndpoint(
              LeaderForwarder.PREFIX + path, PodReport.MAX_BYTES, forPods, this::fromFollower));
    }
    return endpoints;
  }

  private List<HttpEndpoint> adminEndpoints() {
    HttpCallHandler alive = call -> HttpReply.of(200, "text/plain", "ok\n").now();
    HttpCallHandler ready =
        call -> stopping ? HttpReply.problem(503, "Stopping.").now() : alive.handle(call);
    HttpCallHandler scrape =
        call -> HttpReply.of(200, "text/plain; version=0.0.4", registry.scrape()).now();
    return List.of(
        new HttpEndpoint("/healthz", 0, Runnable::run, alive),
        new HttpEndpoint("/readyz", 0, Runnable::run, ready),
        new HttpEndpoint("/metrics", 0, workers(1), scrape));
  }

  private CompletionStage<HttpReply> fromPod(HttpCall call) {
    Optional<String> other = leader == null ? election.otherLeader() : Optional.empty();
    return other.isPresent() ? forwarder.forward(call, other.get()) : asLeader(call);
  }

  private CompletionStage<HttpReply> fromFollower(HttpCall call) {
    String path = call.path().substring(LeaderForwarder.PREFIX.length());
    return asLeader(
        new HttpCall(call.method(), path, call.query(), call.authorization(), call.body()));
  }

  private CompletionStage<HttpReply> asLeader(HttpCall call) {
    Leader leading = leader;
    if (leading == null || !election.isLeader()) {
      return HttpReply.problem(503, "No operator is leading yet.").now();
    }
    Optional<Caller> caller;
    try {
      caller = tokens.identify(call.authorization());
    } catch (KubernetesClientException e) {
      return HttpReply.problem(503, "The API server cannot check this token now.").now();
    }
    if (caller.isEmpty()) {
      metrics.unauthenticatedCall();
      return HttpReply.problem(401, "This needs a pod's token for the audience penstock.").now();
    }
    return leading.handle(caller.get(), call);
  }

  private void lead() {
    try {
      var starting =
          new Leader(
              client,
              clock,
              options,
              () -> new NamespaceConfig.Operator(options.publicUrl(), tls.bundle()),
              election::isLeader,
              new NamespaceBudget(HeapShare.NAMESPACES.bytes()),
              registry);
      starting.start();
      starting.startWatchdog(why -> fail(new IllegalStateException(why)));
      leader = starting;
      LOG.info("Leading");
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  private void use(CertificateManager.Current fresh) {
    CertificateManager.Current before = tls;
    if (!fresh.server().equals(before.server())) {
      https.use(fresh.server());
    }
    tls = fresh;
    if (!fresh.bundle().equals(before.bundle())) {
      forwarder = new LeaderForwarder(vertx, fresh.bundle());
      Optional.ofNullable(leader).ifPresent(Leader::onAuthoritiesChanged);
    }
  }

  private void fail(RuntimeException cause) {
    if (!stopping) {
      failure.completeExceptionally(cause);
    }
  }

  /** A replica that has lost the Lease writes nothing more: another may be leading already. */
  @Override
  public void close() {
    stopping = true;
    Leader leading = leader;
    if (leading != null && !election.isLeader()) {
      return;
    }
    if (leading != null) {
      leading.close();
    }
    election.close();
    certificates.close();
    https.close();
    admin.close();
  }

  private static Executor workers(int threads) {
    var pool =
        new ThreadPoolExecutor(
            threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(MAX_WAITING_CALLS));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
