package dev.penstock.operator;

import dev.penstock.engine.time.SystemClock;
import dev.penstock.operator.admission.PodInjector;
import dev.penstock.operator.admission.ServiceBypasses;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.http.PodAuthenticator.Caller;
import dev.penstock.operator.kube.CacheWatchdog;
import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.PagedList;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.TrimmingStore;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.kube.WorkQueue;
import dev.penstock.operator.kube.Workloads;
import dev.penstock.operator.policies.ConfigMapPublisher;
import dev.penstock.operator.policies.EnforcerRoleBinding;
import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.reports.ReportReceiver;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.status.EventRecorder;
import dev.penstock.operator.status.PolicyEventSource;
import dev.penstock.operator.status.PolicyReconciler;
import dev.penstock.operator.status.PolicyStates;
import dev.penstock.operator.status.PoolEventHandler;
import dev.penstock.operator.status.StatusInputsReader;
import dev.penstock.operator.status.StatusWriter;
import dev.penstock.operator.status.ViolationWriter;
import dev.penstock.operator.status.WriteScheduler;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that only the leading replica runs. A process leads at most once, and then exits. */
final class Leader implements AutoCloseable {
  private static final int WRITERS = 8;
  private static final long SAMPLE = 50;
  private static final Duration LAST_WRITES = Duration.ofSeconds(15);

  private final ScheduledExecutorService checks = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledExecutorService budgeted =
      new ScheduledThreadPoolExecutor(1, (task, pool) -> {});
  private final WatchScope scope;
  private final OperatorMetrics meters;
  private final ResourceCache<Pod> pods;
  private final ResourceCache<Service> services;
  private final ResourceCache<ConfigMap> configMaps;
  private final ResourceCache<RoleBinding> bindings;

  private final WorkQueue publishing = new WorkQueue("publish", WRITERS, this::publish);
  private final PolicyEventSource policies = new PolicyEventSource(publishing::request);
  private final PodRegistry roster;
  private final ViolationWriter violations;
  private final EventRecorder events;
  private final PolicyStates trackers;
  private final PoolLedger ledger;
  private final ConfigMapPublisher publisher;
  private final EnforcerRoleBinding access;
  private final ReportReceiver intake;
  private final PolicyReconciler reconciler;
  private final Operator sdk;

  Leader(
      KubernetesClient client,
      Clock clock,
      OperatorOptions options,
      Supplier<NamespaceConfig.Operator> address,
      BooleanSupplier holdsLease,
      MeterRegistry registry) {
    scope = new WatchScope(client, options.watchedNamespaces);
    meters = new OperatorMetrics(registry);
    pods = ResourceCache.all(scope, Pod.class, Workloads::trim);
    services = ResourceCache.all(scope, Service.class, Workloads::trim);
    configMaps = ResourceCache.named(scope, ConfigMap.class, NamespaceConfig.CONFIG_MAP);
    bindings = ResourceCache.named(scope, RoleBinding.class, EnforcerRoleBinding.BINDING);

    var budget = new WriteScheduler(new SystemClock(budgeted));
    roster = new PodRegistry(pods::in, PodInjector::hasEnforcer, PodInjector::usesLibrary);
    violations = new ViolationWriter(client, meters);
    events = new EventRecorder(client, clock, budget, meters);
    trackers = new PolicyStates(clock, violations, policies::reconcile, publishing::request);
    ledger =
        ClusterPools.start(
            client, holdsLease, registry, new PoolEventHandler(policies, trackers, events));
    publisher =
        new ConfigMapPublisher(client, configMaps, roster, ledger, address, trackers, meters);
    access = new EnforcerRoleBinding(client, bindings, options.enforcerRole, meters);
    intake = new ReportReceiver(roster, trackers, MonotonicTime::now, meters);

    var observer = new StatusInputsReader(roster, ledger, this::bypassOf);
    var writer = new StatusWriter(client, clock, holdsLease, observer, violations, events, meters);
    reconciler = new PolicyReconciler(policies, trackers, writer, budget, meters);
    sdk =
        new Operator(
            config ->
                config
                    .withKubernetesClient(client)
                    .withCloseClientOnStop(false)
                    .withConcurrentReconciliationThreads(WRITERS));
  }

  /** Nothing is published until every copy is complete: a missing policy would be a deleted one. */
  void start() {
    pods.start(this::podChanged);
    pods.everything().forEach(roster::await);
    services.start((namespace, before, after) -> trackers.servicesChanged(namespace));
    configMaps.start((namespace, before, after) -> publishing.request(namespace));
    bindings.start((namespace, before, after) -> publishing.request(namespace));
    violations.load(scope);
    var retry =
        new GenericRetry().withoutMaxAttempts().setInitialInterval(500).setMaxInterval(30_000);
    sdk.register(
        reconciler,
        controller -> {
          controller
              .withRetry(retry)
              .withInformerListLimit(PagedList.SIZE)
              .withItemStore(new TrimmingStore<>(ThrottlePolicy::trimmed));
          if (!scope.namespaces().isEmpty()) {
            controller.settingNamespaces(scope.namespaces());
          }
        });
    sdk.start();
    publishing.start();
    meters.gauge("policies", () -> trackers.count(true), "ready", "true");
    meters.gauge("policies", () -> trackers.count(false), "ready", "false");
    CompletableFuture.delayedExecutor(PodRegistry.TIME_TO_REPORT.toMillis(), TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              roster.stopWaiting();
              trackers.reconcileAll();
            });
  }

  /** From now on, says why if it no longer hears the cluster. Only a fresh process is sure to. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void startWatchdog(Consumer<String> giveUp) {
    var watchdog = new CacheWatchdog(this::isWatching, this::samplePolicies, policies::all);
    long millis = CacheWatchdog.PERIOD.toMillis();
    checks.scheduleWithFixedDelay(
        () -> watchdog.check().ifPresent(giveUp), millis, millis, TimeUnit.MILLISECONDS);
  }

  private boolean isWatching() {
    return sdk.getRuntimeInfo().allEventSourcesAreHealthy()
        && Stream.of(pods, services, configMaps, bindings).allMatch(ResourceCache::isWatching);
  }

  private List<ThrottlePolicy> samplePolicies() {
    var firstFew = new ListOptionsBuilder().withLimit(SAMPLE).build();
    return scope.sourcesOf(ThrottlePolicy.class).values().stream()
        .flatMap(source -> source.list(firstFew).getItems().stream())
        .toList();
  }

  /** Answers a pod that has proved who it is. */
  CompletionStage<HttpReply> handle(Caller caller, HttpCall call) {
    if (!pods.covers(caller.namespace())) {
      return HttpReply.problem(403, "This operator does not watch " + caller.namespace() + ".")
          .now();
    }
    Pod pod = pods.get(caller.namespace(), caller.name());
    if (pod == null || !pod.getMetadata().getUid().equals(caller.uid())) {
      return HttpReply.problem(503, "This token's pod is gone, or has not been seen yet.").now();
    }
    if (!call.path().equals(PodReport.PATH)) {
      return ledger.handle(caller.namespace(), pod.getMetadata().getLabels(), call);
    }
    return call.method().equals("POST")
        ? intake.receive(pod, call.body()).now()
        : HttpReply.problem(405, "A report is sent with POST.").now();
  }

  /** The operator's authorities have changed, and every namespace must be told. */
  void onAuthoritiesChanged() {
    trackers.reconcileAll();
  }

  private void publish(String namespace) {
    try {
      if (publisher.publish(namespace, policies.in(namespace))) {
        access.grant(namespace);
      }
    } catch (RuntimeException e) {
      meters.reconcileFailed();
      throw e;
    }
  }

  private void podChanged(String namespace, @Nullable Pod before, @Nullable Pod after) {
    if (before != null && after != null && Workloads.same(before, after)) {
      return;
    }
    if (before != null) {
      if (after == null || !after.getMetadata().getUid().equals(before.getMetadata().getUid())) {
        roster.forget(before);
      }
      trackers.podChanged(before);
    }
    if (after != null) {
      trackers.podChanged(after);
    }
  }

  private Optional<String> bypassOf(Pod pod) {
    return ServiceBypasses.of(pod, services.in(pod.getMetadata().getNamespace()));
  }

  /** Stops taking news and writes what it has, so that a planned handover loses no count. */
  @Override
  public void close() {
    checks.shutdown();
    intake.close();
    var all = policies.all();
    var writers = Executors.newFixedThreadPool(WRITERS);
    // Totals first, in case time runs out.
    for (boolean violationsToo : List.of(false, true)) {
      all.forEach(policy -> writers.execute(() -> reconciler.flush(policy, violationsToo)));
    }
    writers.shutdown();
    try {
      writers.awaitTermination(LAST_WRITES.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    writers.shutdownNow();
    publishing.close();
    sdk.stop();
    policies.close();
    ledger.close();
    budgeted.shutdownNow();
    List.of(pods, services, configMaps, bindings).forEach(ResourceCache::close);
  }
}
