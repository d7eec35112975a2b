package dev.penstock.operator.pool;

import dev.penstock.engine.pool.Ledger;
import dev.penstock.engine.pool.PauseChange;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolState;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.pool.Relay;
import dev.penstock.engine.time.Clock;
import dev.penstock.engine.time.SystemClock;
import dev.penstock.operator.http.Answer;
import dev.penstock.operator.http.Call;
import dev.penstock.operator.policies.PoolLedger;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Pool;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The leader's ledgers: one for each namespace with pools, so that none can hold up another. */
public final class ClusterPools implements PoolLedger {
  private static final Logger log = LoggerFactory.getLogger(ClusterPools.class);
  private static final Duration SWEEP = Duration.ofMinutes(1);

  private final Function<String, ClusterStorage> storageOf;
  private final Clock clock;
  private final Executor workers;
  private final Consumer<String> namespaceChanged;
  private final MeterRegistry registry;
  private final PauseEvents events;

  private final Map<String, List<Policy>> policies = new ConcurrentHashMap<>();

  // Changed only under this object's lock.
  private final Map<String, Namespace> namespaces = new ConcurrentHashMap<>();
  private boolean closed;

  /**
   * With the real clock and threads of its own, none of which keeps the process alive.
   *
   * @param namespaceChanged told when usage or a pause has changed; must not block
   */
  public static ClusterPools start(
      KubernetesClient client,
      Consumer<String> namespaceChanged,
      BooleanSupplier isLeader,
      MeterRegistry registry,
      PauseEvents events) {
    var alarms = new ScheduledThreadPoolExecutor(1, Ledger::newThread);
    alarms.setRemoveOnCancelPolicy(true);
    Clock clock = new SystemClock(alarms);
    Executor workers = Executors.newCachedThreadPool(Ledger::newThread);
    Function<String, ClusterStorage> storageOf =
        name -> new ClusterStorage(new KubernetesHoldApi(client, name), clock, workers, isLeader);
    return new ClusterPools(storageOf, clock, workers, namespaceChanged, registry, events);
  }

  ClusterPools(
      Function<String, ClusterStorage> storageOf,
      Clock clock,
      Executor workers,
      Consumer<String> namespaceChanged,
      MeterRegistry registry,
      PauseEvents events) {
    this.storageOf = storageOf;
    this.clock = clock;
    this.workers = workers;
    this.namespaceChanged = namespaceChanged;
    this.registry = registry;
    this.events = events;
  }

  @Override
  public void setPolicies(String name, List<Policy> inForce) {
    Namespace namespace = apply(name, inForce);
    if (namespace != null && namespace.states == null && hasPools(inForce)) {
      // Until then nothing is known to be paused, and pods must not be told so.
      namespace.ledger.caughtUp().join();
      if (namespace.states == null) {
        throw new IllegalStateException("Cannot read the holds: " + namespace.failure);
      }
    }
  }

  private synchronized @Nullable Namespace apply(String name, List<Policy> inForce) {
    if (inForce.isEmpty()) {
      policies.remove(name);
    } else {
      policies.put(name, inForce);
    }
    if (hasPools(inForce) && !closed) {
      namespaces.computeIfAbsent(name, Namespace::new);
    }
    Namespace namespace = namespaces.get(name);
    if (namespace != null) {
      namespace.ledger.apply(inForce);
    }
    return namespace;
  }

  private static boolean hasPools(List<Policy> policies) {
    return policies.stream()
        .flatMap(policy -> policy.limits().stream())
        .anyMatch(limit -> limit.rule() instanceof Pool);
  }

  @Override
  public Set<LimitId> paused(String namespace) {
    return PoolState.pausedAmong(statesOf(namespace));
  }

  @Override
  public Map<String, Usage> usage(String namespace, String policy) {
    Map<String, Usage> usage = new HashMap<>();
    statesOf(namespace)
        .forEach(
            (pool, state) -> {
              if (pool.policy().equals(policy)) {
                usage.put(pool.limit(), new Usage(state.paused(), state.items(), state.size()));
              }
            });
    return usage;
  }

  private Map<LimitId, PoolState> statesOf(String name) {
    Namespace namespace = namespaces.get(name);
    return namespace == null ? Map.of() : Objects.requireNonNullElse(namespace.states, Map.of());
  }

  @Override
  public CompletionStage<Answer> handle(String namespace, Map<String, String> labels, Call call) {
    if (!call.method().equals("POST") || !call.path().equals(PoolWire.PATH)) {
      return Answer.problem(404, "Calls to pools go to POST " + PoolWire.PATH).now();
    }
    PoolWire.Request request;
    try {
      request = PoolWire.Request.decode(call.body());
    } catch (IllegalArgumentException e) {
      return Answer.problem(400, String.valueOf(e.getMessage())).now();
    }
    if (clock.instant().isAfter(request.arriveBy())) {
      return reply(null).now();
    }
    return Relay.map(ask(namespace, labels, request.call()), this::reply);
  }

  private CompletableFuture<PoolAnswer> ask(
      String name, Map<String, String> podLabels, PoolCall call) {
    Namespace namespace;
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
        ? namespace.ledger.call(call)
        : CompletableFuture.completedFuture(Refused.unknown(call.pool()));
  }

  private Answer reply(@Nullable PoolAnswer answer) {
    byte[] json = new PoolWire.Reply(answer, clock.instant()).encode();
    return new Answer(200, Map.of("Content-Type", "application/json"), json);
  }

  /** A ledger outlives its pools while it has holds, which may yet expire or be deleted. */
  private synchronized void closeIfUnused(Namespace namespace) {
    if (hasPools(policies.getOrDefault(namespace.name, List.of()))
        || namespace.storage.keepsHolds()) {
      namespace.sweepLater();
    } else if (namespaces.remove(namespace.name, namespace)) {
      namespace.close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    namespaces.values().forEach(Namespace::close);
    namespaces.clear();
  }

  private final class Namespace implements Ledger.Listener {
    final String name;
    final ClusterStorage storage;
    final Ledger ledger;
    final PoolGauges gauges;

    /** The last that were durable, also while the ledger is out of reach. */
    volatile @Nullable Map<LimitId, PoolState> states;

    volatile @Nullable String failure;

    Namespace(String name) {
      this.name = name;
      storage = storageOf.apply(name);
      gauges = new PoolGauges(registry, name);
      ledger = new Ledger(storage, clock, workers, this);
      sweepLater();
    }

    void sweepLater() {
      clock.after(SWEEP.toNanos(), () -> closeIfUnused(this));
    }

    @Override
    public void changed(Map<LimitId, PoolState> latest) {
      Map<LimitId, PoolState> earlier = Objects.requireNonNullElse(states, Map.of());
      states = latest;
      failure = null;
      namespaceChanged.accept(name);
      gauges.show(latest);
      PauseChange.between(earlier, latest).forEach(change -> events.emit(name, change));
    }

    @Override
    public void failed(Exception cause) {
      String message = String.valueOf(cause.getMessage());
      if (!message.equals(failure)) {
        log.warn("The ledger of the namespace {} is out of reach: {}", name, message);
        log.debug("The cause", cause);
      }
      failure = message;
    }

    void close() {
      var unused = ledger.close().thenRun(() -> gauges.show(Map.of()));
    }
  }
}
