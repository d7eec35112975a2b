package dev.penstock.runtime;

import dev.penstock.engine.Engine;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.stats.EngineObserver;
import dev.penstock.engine.time.Clock;
import dev.penstock.engine.time.SystemClock;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.report.Report;
import dev.penstock.report.Report.PolicyReport;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.runtime.client.OperatorClient;
import dev.penstock.runtime.client.ReportSender;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.jwt.JwtVerifier;
import dev.penstock.runtime.pool.Pools;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.runtime.source.ActivePolicies;
import dev.penstock.runtime.source.FileSource;
import dev.penstock.runtime.source.PodSource;
import dev.penstock.runtime.source.PolicySource;
import dev.penstock.runtime.store.ValkeyStore;
import io.vertx.core.Vertx;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An engine and all that keeps it current. The sidecar and the library each run one. */
public final class Enforcer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Enforcer.class.getName());

  /** The share of the heap that keys may take, before new ones share overflow buckets. */
  private static final double KEY_SHARE_OF_HEAP = 0.4;

  /** The heap that an idle enforcer takes, with its young generation and its admin port. */
  private static final long OWN_BYTES = 16 << 20;

  /** Is told what metrics cannot read from the engine when they are asked. */
  public interface Listener {
    /** The policies in force have changed. Runs on the control thread. */
    void changed();

    /** A request has waited. Runs on any thread, and must not block. */
    void waited(LimitId limit, long nanos);
  }

  private final SerialExecutor controlThread = new SerialExecutor("penstock-control");
  // Apart from the control thread, so that reading a large policy delays no waiting request.
  private final SerialExecutor timerThread = new SerialExecutor("penstock-alarms");
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private final MemoryBudget memory;
  private final Clock clock;
  private final Engine engine;
  private final PolicySource source;
  private final Pools pools;
  private final @Nullable OperatorClient operator;
  private final @Nullable ReportSender reporter;
  private final @Nullable ValkeyStore store;
  private final @Nullable PodEnvironment podEnvironment;
  // Made when a policy first has jwt, so that other pods load none of its classes.
  private volatile @Nullable JwtVerifier tokens;
  private volatile ActivePolicies activePolicies = ActivePolicies.NOTHING;

  private Enforcer(EnforcerSettings settings, Supplier<Vertx> vertx, @Nullable Clock givenClock) {
    clock = givenClock != null ? givenClock : new SystemClock(timerThread.executor());
    long heap = Runtime.getRuntime().maxMemory();
    memory = new MemoryBudget(Math.max(heap / 4, heap / 4 * 3 - OWN_BYTES));
    MemoryBudget keyMemory = memory.share((long) (heap * KEY_SHARE_OF_HEAP));
    engine = new Engine(clock, new Events(), keyMemory);
    podEnvironment = settings.origin() instanceof FromPod(var pod) ? pod : null;
    switch (settings.origin()) {
      case FromFiles files -> {
        pools = Pools.local(engine, clock, files.state());
        source = new FileSource(files, settings.store() != null, controlThread, this::apply);
        operator = null;
        reporter = null;
      }
      case FromPod(PodEnvironment pod) -> {
        source = new PodSource(pod, vertx.get(), controlThread, clock, this::apply);
        operator = new OperatorClient(vertx.get(), pod.operatorToken());
        reporter =
            new ReportSender(operator, controlThread, () -> report(activePolicies.digests()));
        pools = Pools.remote(engine, clock, operator);
      }
    }
    if (settings.store() == null) {
      store = null;
    } else {
      String namespace = settings.origin() instanceof FromPod(var pod) ? pod.namespace() : "";
      String ca = System.getenv("PENSTOCK_STORE_CA");
      store = new ValkeyStore(vertx.get(), clock, settings.store(), namespace, ca);
      engine.useStore(store);
    }
  }

  /**
   * Blocks until the first policies are in force. Call {@link #startWatching} next, once whatever
   * else is needed to serve has started.
   *
   * @param vertx asked only if the settings need a network; always gives the same instance
   * @param clock null for the system's
   * @throws StartException if the policies or the surroundings are unusable
   */
  public static Enforcer load(
      EnforcerSettings settings, Supplier<Vertx> vertx, @Nullable Clock clock) {
    Enforcer enforcer = new Enforcer(settings, vertx, clock);
    try {
      CompletableFuture.completedFuture(enforcer.source)
          .thenComposeAsync(PolicySource::load, enforcer.controlThread)
          .join();
      if (enforcer.store != null) {
        // Even shares in the first moments would hand out what the store has already spent.
        enforcer.store.firstAttempt().join();
      }
      if (enforcer.tokens != null) {
        // Without keys, the first callers would all count as anonymous.
        enforcer.tokens.fetches().join();
      }
      return enforcer;
    } catch (CompletionException e) {
      enforcer.close();
      throw e.getCause() instanceof StartException cause ? cause : e;
    }
  }

  /** From now on, changes apply and the operator gets reports. */
  public void startWatching() {
    controlThread.execute(
        () -> {
          source.startWatching();
          if (reporter != null) {
            reporter.start();
          }
        });
  }

  public Engine engine() {
    return engine;
  }

  public Pools pools() {
    return pools;
  }

  /**
   * The one budget for all that clients and the application can make the enforcer keep. It leaves
   * out a quarter of the heap, which is for reading and holding policies.
   */
  public MemoryBudget memory() {
    return memory;
  }

  /** Null until a policy has {@code jwt}. */
  public @Nullable JwtVerifier tokens() {
    return tokens;
  }

  public Clock clock() {
    return clock;
  }

  public ActivePolicies activePolicies() {
    return activePolicies;
  }

  /** For short tasks that a waiting request depends on. */
  public Executor timerThread() {
    return timerThread;
  }

  /** For slow tasks that must not run beside a change of policies. */
  public SerialExecutor controlThread() {
    return controlThread;
  }

  public void addListener(Listener listener) {
    listeners.add(listener);
  }

  /** The engine's counts, and for each policy why its newest version is not in force. */
  public Report report() {
    return report(Map.of());
  }

  /** With digests, only on the control thread: no change may come between them and the counts. */
  private Report report(Map<String, String> digests) {
    Map<String, String> errors = activePolicies.errors();
    Map<String, SigningKeysProblem> keyProblems =
        tokens == null ? Map.of() : tokens.problems(activePolicies.policies());
    Map<String, PolicyReport> byName = new TreeMap<>();
    errors.forEach((name, error) -> byName.put(name, new PolicyReport(name, 0, error, List.of())));
    for (PolicyReport policy : engine.report().policies()) {
      String name = policy.name();
      byName.put(
          name,
          new PolicyReport(
              name,
              policy.generation(),
              errors.get(name),
              policy.limits(),
              digests.get(name),
              keyProblems.get(name)));
    }
    return new Report(List.copyOf(byName.values()));
  }

  /** Sends a last report, for which it waits a few seconds at most. Not for an event loop. */
  @Override
  public void close() {
    controlThread.execute(source::close);
    pools.close();
    if (store != null) {
      engine.endLeases();
      store.close().join();
    }
    if (reporter != null) {
      reporter.finish().join();
    }
    if (operator != null) {
      operator.close();
    }
    if (tokens != null) {
      tokens.close();
    }
    controlThread.close();
    timerThread.close();
  }

  private void apply(ActivePolicies next) {
    ActivePolicies last = activePolicies;
    boolean policiesChanged = !next.policies().equals(last.policies());
    if (!next.pods().equals(last.pods())) {
      engine.setPods(next.podsOf());
    }
    if (policiesChanged) {
      // Requests meet the old policies until the engine has changed over.
      trustIssuersOf(Stream.concat(last.policies().stream(), next.policies().stream()));
      engine.apply(next.policies());
      trustIssuersOf(next.policies().stream());
      pools.apply(next.policies());
    }
    activePolicies = next;
    if (operator != null && reporter != null) {
      engine.setPaused(next.pausedPools());
      operator.pointAt(next.operator());
      boolean moved = !Objects.equals(next.operator(), last.operator());
      if (moved || !next.digests().equals(last.digests()) || !next.errors().equals(last.errors())) {
        reporter.sendNow();
      }
    }
    listeners.forEach(Listener::changed);
    next.changesSince(last).forEach(change -> LOG.log(Level.INFO, change));
  }

  private void trustIssuersOf(Stream<Policy> policies) {
    List<JwtIssuer> issuers = policies.flatMap(policy -> policy.jwt().stream()).toList();
    if (tokens == null && !issuers.isEmpty()) {
      tokens = new JwtVerifier(clock, podEnvironment, this::reportSoon);
      engine.useTokenVerifier(tokens);
    }
    if (tokens != null) {
      tokens.trust(issuers);
    }
  }

  private void reportSoon() {
    if (reporter != null) {
      controlThread.execute(reporter::sendNow);
    }
  }

  private final class Events implements EngineObserver {
    @Override
    public void waited(LimitId limit, long nanos) {
      for (Listener listener : listeners) {
        listener.waited(limit, nanos);
      }
    }

    @Override
    public void violated(LimitId limit, Mode mode, String shownKey, long sinceLastSample) {
      // Writing may block, which the thread of a request must not.
      controlThread.execute(() -> log(limit, mode, shownKey, sinceLastSample));
    }

    private static void log(LimitId limit, Mode mode, String key, long count) {
      String verb = mode == Mode.DRY_RUN ? "Would refuse" : "Refused";
      String quoted = key.replace("\\", "\\\\").replace("\"", "\\\"");
      LOG.log(
          Level.INFO,
          "%s policy=%s limit=%s count=%s key=\"%s\""
              .formatted(verb, limit.policy(), limit.limit(), count, quoted));
    }
  }
}
