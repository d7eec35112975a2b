package dev.penstock.operator.pool;

import dev.penstock.engine.pool.CancellableFutures;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.time.Clock;
import dev.penstock.engine.time.SystemClock;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.memory.HeapShare;
import dev.penstock.operator.memory.SharedQuota;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The leader's ledgers: one for each namespace with pools, so that none can hold up another.
 * Thread-safe.
 */
public final class ClusterPools implements AutoCloseable {

  private static final Duration SWEEP = Duration.ofMinutes(1);

  /** A call that waits has a TLS connection to itself. */
  static final int BYTES_PER_WAITING_CALL = 16 << 10;

  private final Function<String, ClusterStorage> storageOf;
  private final Clock clock;
  private final Executor workers;
  private final SharedQuota waitingMemory;
  private final MeterRegistry registry;
  private final PoolListener listener;

  private final Map<String, List<Policy>> policies = new ConcurrentHashMap<>();

  // Changed only under this object's lock.
  private final Map<String, NamespacePools> namespaces = new ConcurrentHashMap<>();
  private boolean closed;

  /** With the real clock and threads of its own, none of which keeps the process alive. */
  public static ClusterPools start(
      KubernetesClient client,
      BooleanSupplier isLeader,
      MeterRegistry registry,
      PoolListener listener) {
    var alarms =
        new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().name("penstock-ledger").daemon().factory());
    alarms.setRemoveOnCancelPolicy(true);
    Clock clock = new SystemClock(alarms);
    Executor workers = Executors.newVirtualThreadPerTaskExecutor();

    var holdMemory = new SharedQuota(HeapShare.HOLDS.bytes());
    var waitingMemory = new SharedQuota(HeapShare.WAITING_CALLS.bytes());
    Function<String, ClusterStorage> storageOf =
        name ->
            new ClusterStorage(
                new KubernetesHoldApi(client, name, holdMemory),
                clock,
                workers,
                isLeader,
                holdMemory,
                name);
    return new ClusterPools(storageOf, clock, workers, waitingMemory, registry, listener);
  }

  ClusterPools(
      Function<String, ClusterStorage> storageOf,
      Clock clock,
      Executor workers,
      SharedQuota waitingMemory,
      MeterRegistry registry,
      PoolListener listener) {
    this.storageOf = storageOf;
    this.clock = clock;
    this.workers = workers;
    this.waitingMemory = waitingMemory;
    this.registry = registry;
    this.listener = listener;
  }

  /**
   * Gives the policies now in force in a namespace, before its pods are told of them, and also when
   * none has changed. May block, and throws if the holds cannot be read.
   */
  public void setPolicies(String name, List<Policy> inForce) {
    NamespacePools namespace = apply(name, inForce);
    if (namespace != null && hasPools(inForce)) {
      namespace.awaitFirstRead();
    }
  }

  private synchronized @Nullable NamespacePools apply(String name, List<Policy> inForce) {
    if (inForce.isEmpty()) {
      policies.remove(name);
    } else {
      policies.put(name, inForce);
    }
    if (hasPools(inForce) && !closed) {
      namespaces.computeIfAbsent(name, this::open);
    }
    NamespacePools namespace = namespaces.get(name);
    if (namespace != null) {
      namespace.ledger.apply(inForce);
    }
    return namespace;
  }

  /** Stops serving a namespace, as a leader that stops does. Its holds and pauses stay stored. */
  public synchronized void suspend(String name) {
    policies.remove(name);
    NamespacePools namespace = namespaces.remove(name);
    if (namespace != null) {
      namespace.close();
    }
  }

  private NamespacePools open(String name) {
    var namespace =
        new NamespacePools(name, storageOf.apply(name), clock, workers, registry, listener);
    sweepLater(namespace);
    return namespace;
  }

  private static boolean hasPools(List<Policy> policies) {
    return policies.stream().anyMatch(ClusterPools::hasPool);
  }

  public static boolean hasPool(Policy policy) {
    return policy.limits().stream().anyMatch(limit -> limit.rule() instanceof PoolSpec);
  }

  /** Pools that are paused, themselves or from above. Never blocks. */
  public Set<LimitId> paused(String namespace) {
    return PoolState.pausedAmong(statesOf(namespace));
  }

  /** Never blocks. Empty until the holds have been read. */
  public Map<LimitId, PoolState> statesOf(String name) {
    NamespacePools namespace = namespaces.get(name);
    return namespace == null ? Map.of() : namespace.states();
  }

  /** Answers a call below {@code /v1/pools/} from a pod that has proved who it is. */
  public CompletionStage<HttpReply> handle(
      String namespace, Map<String, String> labels, HttpCall call) {
    if (!call.method().equals("POST") || !call.path().equals(PoolWire.PATH)) {
      return HttpReply.problem(404, "Calls to pools go to POST " + PoolWire.PATH).now();
    }
    PoolWire.CallMessage request;
    try {
      request = PoolWire.CallMessage.decode(call.body());
    } catch (IllegalArgumentException e) {
      return HttpReply.problem(400, String.valueOf(e.getMessage())).now();
    }
    if (clock.instant().isAfter(request.arriveBy())) {
      return reply(null).now();
    }
    return CancellableFutures.map(ask(namespace, labels, request.call()), this::reply);
  }

  private CompletableFuture<PoolAnswer> ask(
      String name, Map<String, String> podLabels, PoolCall call) {
    NamespacePools namespace;
    List<Policy> inForce;
    // Under the lock, the ledger has been given these very policies.
    synchronized (this) {
      namespace = namespaces.get(name);
      inForce = closed ? null : policies.get(name);
    }
    if (inForce == null) {
      return CompletableFuture.completedFuture(
          Refused.unavailable("the operator has no policies of this namespace loaded."));
    }
    boolean selected =
        inForce.stream()
            .anyMatch(
                p -> p.name().equals(call.pool().policy()) && p.selector().selects(podLabels));
    return selected && namespace != null
        ? call(namespace, call)
        : CompletableFuture.completedFuture(Refused.unknown(call.pool()));
  }

  private CompletableFuture<PoolAnswer> call(NamespacePools namespace, PoolCall call) {
    if (call.maxWait().isZero() || !waitingMemory.hasCapacityFor(namespace.name)) {
      return namespace.ledger.call(call.withoutWait());
    }
    waitingMemory.add(namespace.name, BYTES_PER_WAITING_CALL);
    CompletableFuture<PoolAnswer> answer = namespace.ledger.call(call);
    var _ =
        answer.whenComplete((_, _) -> waitingMemory.add(namespace.name, -BYTES_PER_WAITING_CALL));
    return answer;
  }

  private HttpReply reply(@Nullable PoolAnswer answer) {
    byte[] json = new PoolWire.AnswerMessage(answer, clock.instant()).encode();
    return new HttpReply(200, Map.of("Content-Type", "application/json"), json);
  }

  private void sweepLater(NamespacePools namespace) {
    clock.after(SWEEP.toNanos(), () -> closeIfUnused(namespace));
  }

  /** A ledger outlives its pools while it has holds, which may yet expire or be deleted. */
  private synchronized void closeIfUnused(NamespacePools namespace) {
    if (!namespace.equals(namespaces.get(namespace.name))) {
      return;
    }
    if (hasPools(policies.getOrDefault(namespace.name, List.of())) || namespace.keepsHolds()) {
      sweepLater(namespace);
    } else {
      suspend(namespace.name);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    namespaces.values().forEach(NamespacePools::close);
    namespaces.clear();
  }
}
