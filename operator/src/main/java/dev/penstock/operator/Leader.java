package dev.penstock.operator;

import dev.penstock.engine.time.SystemClock;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.http.PodAuthenticator.Caller;
import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.CacheWatchdog;
import dev.penstock.operator.kube.CachedKind;
import dev.penstock.operator.kube.ClockStepDetector;
import dev.penstock.operator.kube.MonotonicTime;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.kube.WorkQueue;
import dev.penstock.operator.kube.Workloads;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.policies.ConfigMapPublisher;
import dev.penstock.operator.policies.EnforcerRoleBinding;
import dev.penstock.operator.pool.ClusterPools;
import dev.penstock.operator.reports.PodRegistry;
import dev.penstock.operator.reports.ReportReceiver;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.status.EventRecorder;
import dev.penstock.operator.status.PolicyEventSource;
import dev.penstock.operator.status.PolicyReconciler;
import dev.penstock.operator.status.PolicyStates;
import dev.penstock.operator.status.PoolEventHandler;
import dev.penstock.operator.status.StatusWriter;
import dev.penstock.operator.status.ViolationWriter;
import dev.penstock.operator.status.WriteScheduler;
import dev.penstock.wire.NamespaceConfig;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that only the leading replica runs. A process leads at most once, and then exits. */
final class Leader implements AutoCloseable {

  private static final long SAMPLE = 50;
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(15);

  /** Enough to read past all the policies that etcd can hold. */
  private static final Duration LONGEST_FIRST_LIST = Duration.ofMinutes(30);

  private final ScheduledExecutorService checks = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledExecutorService writeTimer =
      new ScheduledThreadPoolExecutor(1, (_, _) -> {});
  private final ClockStepDetector clockSteps = new ClockStepDetector();
  private final Clock clock;
  private final WatchScope scope;
  private final OperatorMetrics metrics;
  private final ResourceCache<Pod> pods;
  private final ResourceCache<Service> services;
  private final ResourceCache<ConfigMap> configMaps;
  private final ResourceCache<RoleBinding> bindings;

  private final WorkQueue publishing = new WorkQueue("publish", this::publish);
  private final NamespaceBudget budget;
  private final PolicyEventSource policies;
  private final WriteScheduler scheduler;
  private final NamespaceRecovery recovery;
  private final PodRegistry podRegistry;
  private final ViolationWriter violations;

  private final PolicyStates states;
  private final ClusterPools ledger;
  private final ConfigMapPublisher publisher;
  private final EnforcerRoleBinding roleBinding;
  private final ReportReceiver reports;
  private final PolicyReconciler reconciler;
  private final Operator sdk;

  Leader(
      KubernetesClient client,
      Clock clock,
      OperatorOptions options,
      Supplier<NamespaceConfig.Operator> address,
      BooleanSupplier holdsLease,
      NamespaceBudget budget,
      MeterRegistry registry) {
    this.budget = budget;
    this.clock = clock;
    scope = new WatchScope(ApiClientFactory.forLists(client), options.watchedNamespaces);
    metrics = new OperatorMetrics(registry);
    policies = new PolicyEventSource(scope, budget, publishing::request);
    pods = new ResourceCache<>(scope, budget, CachedKind.PODS, this::podChanged);
    services =
        new ResourceCache<>(
            scope, budget, CachedKind.SERVICES, (namespace, _, _) -> servicesChanged(namespace));
    configMaps = named(ConfigMap.class, NamespaceConfig.CONFIG_MAP);
    bindings = named(RoleBinding.class, EnforcerRoleBinding.BINDING);
    budget.onSuspend(publishing::request);
    var writer = new ApiWriter(holdsLease, metrics);
    scheduler =
        new WriteScheduler(new SystemClock(writeTimer), Thread::startVirtualThread, metrics);
    podRegistry = new PodRegistry(pods::in, budget);
    violations = new ViolationWriter(client, scope, writer, budget);
    var events = new EventRecorder(client, clock, scheduler, writer, budget);
    states = new PolicyStates(clock, budget, violations, policies::reconcile, publishing::request);
    ledger =
        ClusterPools.start(
            client, holdsLease, registry, new PoolEventHandler(policies, states, events));
    publisher =
        new ConfigMapPublisher(client, configMaps, podRegistry, ledger, address, states, writer);
    roleBinding = new EnforcerRoleBinding(client, bindings, options.enforcerRole, writer);
    reports = new ReportReceiver(podRegistry, states, MonotonicTime::now, metrics);

    var statuses = new StatusWriter(client, writer, podRegistry, services, ledger, events);
    reconciler =
        new PolicyReconciler(
            policies, states, statuses, violations, events, scheduler, clock, metrics);
    recovery =
        new NamespaceRecovery(
            budget, policies, caches(), violations, statuses, clock, this::isWatching);
    sdk =
        new Operator(
            config ->
                config
                    .withKubernetesClient(scope.client())
                    .withCloseClientOnStop(false)
                    .withResourceCloner(new NoCloner())
                    .withCacheSyncTimeout(LONGEST_FIRST_LIST)

                    // With a fixed pool, one namespace whose writes hang could take every thread.
                    .withExecutorService(Executors.newVirtualThreadPerTaskExecutor()));
  }

  private <T extends HasMetadata> ResourceCache<T> named(Class<T> type, String name) {
    return new ResourceCache<>(
        scope,
        budget,
        CachedKind.named(type, name),
        (namespace, _, _) -> publishing.request(namespace));
  }

  /** All but that of policies, which the SDK fills. */
  private List<ResourceCache<?>> caches() {
    return List.of(pods, services, configMaps, bindings);
  }

  /**
   * The reconciler never changes a policy. Copying large ones for each event starves all others.
   */
  private static final class NoCloner implements Cloner {
    @Override
    public <R extends HasMetadata> R clone(R resource) {
      return resource;
    }
  }

  /** Nothing is published until every copy is complete: a missing policy would be a deleted one. */
  void start() {
    caches().forEach(ResourceCache::start);
    pods.everything().forEach(podRegistry::await);
    scope.parts().forEach(violations::load);
    policies.register(sdk, reconciler);
    sdk.start();
    publishing.start();
    metrics.gauge("policies", () -> policies.count(true), "ready", "true");
    metrics.gauge("policies", () -> policies.count(false), "ready", "false");
    metrics.gauge("namespace.memory.ratio", budget::fractionUsed);
    metrics.gauge("suspended.namespaces", budget::countSuspended);
    CompletableFuture.delayedExecutor(PodRegistry.TIME_TO_REPORT.toMillis(), TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              podRegistry.stopWaiting();
              states.reconcileAll();
            });
  }

  /**
   * From now on, reports a cache that has stopped following the cluster. Only a restart is a sure
   * fix.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  void startWatchdog(Consumer<String> onStale) {
    var watchdog =
        new CacheWatchdog(this::isWatching, this::samplePolicies, policies.cache()::everything);
    long millis = CacheWatchdog.PERIOD.toMillis();
    checks.scheduleWithFixedDelay(
        () -> {
          if (clockSteps.steppedBack(clock.instant(), MonotonicTime.now())) {
            states.reconcileAll();
          }
          watchdog.check().ifPresent(onStale);
        },
        0,
        millis,
        TimeUnit.MILLISECONDS);
  }

  private boolean isWatching() {
    return sdk.getRuntimeInfo().allEventSourcesAreHealthy()
        && caches().stream().allMatch(ResourceCache::isWatching);
  }

  private List<ThrottlePolicy> samplePolicies() {
    var firstFew = new ListOptionsBuilder().withLimit(SAMPLE).build();
    return scope.parts().stream()
        .flatMap(
            part -> scope.sourceOf(ThrottlePolicy.class, part).list(firstFew).getItems().stream())
        .filter(policy -> budget.isServed(policy.getMetadata().getNamespace()))
        .toList();
  }

  /** Answers a pod that has proved who it is. */
  CompletionStage<HttpReply> handle(Caller caller, HttpCall call) {
    if (!scope.covers(caller.namespace())) {
      return HttpReply.problem(403, "This operator does not watch " + caller.namespace() + ".")
          .now();
    }
    if (!budget.isServed(caller.namespace())) {
      return HttpReply.problem(503, "This namespace is suspended: it takes too much memory.").now();
    }
    Pod pod = pods.get(caller.namespace(), caller.name());
    if (pod == null || !pod.getMetadata().getUid().equals(caller.uid())) {
      return HttpReply.problem(503, "This token's pod is gone, or has not been seen yet.").now();
    }
    if (!call.path().equals(PodReport.PATH)) {
      return ledger.handle(caller.namespace(), pod.getMetadata().getLabels(), call);
    }
    return call.method().equals("POST")
        ? reports.receive(pod, call.body()).now()
        : HttpReply.problem(405, "A report is sent with POST.").now();
  }

  /** The operator's authorities have changed, and every namespace must be told. */
  void onAuthoritiesChanged() {
    states.reconcileAll();
  }

  private void publish(String namespace) {
    try {
      if (!budget.isServed(namespace)) {
        // Only here does a namespace come back, so no pass sees it both before and after.
        states.onNamespaceUnused(namespace);
        podRegistry.forgetAll(namespace);
        scheduler.cancel(namespace);
        ledger.suspend(namespace);
        recovery.recover(namespace);
      }
      if (publisher.publish(namespace, policies.cache().in(namespace))) {
        roleBinding.grant(namespace);
      }
    } catch (RuntimeException e) {
      metrics.reconcileFailed();
      throw e;
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
    }
  }

  private void servicesChanged(String namespace) {
    states.servicesChanged(namespace);
  }

  private void podChanged(String namespace, @Nullable Pod before, @Nullable Pod after) {
    if (before != null && after != null && Workloads.same(before, after)) {
      return;
    }
    if (before != null) {
      if (after == null || !after.getMetadata().getUid().equals(before.getMetadata().getUid())) {
        podRegistry.forget(before);
      }
      states.reconcileSelecting(before);
    }
    if (after != null) {
      states.reconcileSelecting(after);
    }
    publishing.request(namespace);
  }

  /** Stops taking reports and writes what it has, so that a planned handover loses no count. */
  @Override
  public void close() {
    checks.shutdown();
    reports.close();
    var writers = Executors.newVirtualThreadPerTaskExecutor();
    policies.cache().everything().stream()
        .flatMap(
            policy ->
                policies
                    .get(policy.getMetadata().getNamespace(), policy.getMetadata().getName())
                    .stream())
        .forEach(policy -> writers.execute(() -> reconciler.flush(policy)));
    writers.shutdown();
    try {
      writers.awaitTermination(FLUSH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    writers.shutdownNow();
    publishing.close();
    sdk.stop();

    ledger.close();
    writeTimer.shutdownNow();
    caches().forEach(ResourceCache::close);
  }
}
