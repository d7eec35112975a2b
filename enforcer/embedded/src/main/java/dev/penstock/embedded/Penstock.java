package dev.penstock.embedded;

import dev.penstock.engine.Request;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.report.Report;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.metrics.EnforcerMeters;
import dev.penstock.runtime.settings.EnforcerSettings;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.PodEnvironment;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Enforces ThrottlePolicies in this process, and follows their changes. One instance serves the
 * whole application, from any number of threads, virtual ones too.
 *
 * <pre>{@code
 * try (Permit permit = penstock.admit(Work.of("GET", "/series").with("X-Tenant", tenant))) {
 *   permit.charge("rows", 1024);
 * } catch (RefusedException e) {
 *   // e.refusal() is the answer to give.
 * }
 * }</pre>
 */
public final class Penstock implements MeterBinder, AutoCloseable {
  private static final ThreadFactory CALLBACK_THREADS =
      Thread.ofVirtual().name("penstock-callback").factory();

  /** Dependent stages are the application's code, and may block. */
  private static final Executor CALLBACKS = task -> CALLBACK_THREADS.newThread(task).start();

  private final LazyVertx vertx = new LazyVertx();
  private final Enforcer enforcer;
  private final PermitIssuer permits;
  // Guarded by itself.
  private final IdentityHashMap<MeterRegistry, EnforcerMeters> bound = new IdentityHashMap<>();

  private Penstock(EnforcerSettings settings, @Nullable Clock clock) {
    try {
      enforcer = Enforcer.load(settings, vertx::get, clock);
    } catch (RuntimeException e) {
      vertx.close();
      throw e;
    }
    permits = new PermitIssuer(enforcer.engine(), enforcer.timerThread());
    enforcer.startWatching();
  }

  /**
   * Starts from a file or folder of policies, all of which apply.
   *
   * @throws dev.penstock.runtime.StartException with file, line, field and cause
   */
  public static Penstock fromFile(Path policies) {
    return builder(policies).start();
  }

  /**
   * Starts in a pod with the label {@code penstock.dev/inject: library}, under the policies that
   * select it, and reports to the operator.
   *
   * @throws dev.penstock.runtime.StartException if this is no such pod
   */
  public static Penstock fromPod() {
    FromPod pod = new FromPod(PodEnvironment.of(System.getenv()));
    return new Penstock(
        new EnforcerSettings(pod, EnforcerSettings.parseStore(System.getenv("PENSTOCK_STORE"))),
        null);
  }

  /** As {@link #fromFile}, with more to set. */
  public static Builder builder(Path policies) {
    return new Builder(policies);
  }

  /**
   * Blocks for as long as the policies make the request wait. A request that is refused or
   * interrupted has cost nothing.
   *
   * @throws RefusedException with the answer to give
   */
  public Permit admit(Request request) throws InterruptedException {
    return permits.admit(request);
  }

  /**
   * Completes with a permit, which must be closed, or fails with a {@link RefusedException}. It is
   * complete on return unless the request has to wait. Cancelling it leaves the queue.
   */
  public CompletableFuture<Permit> admitAsync(Request request) {
    return admitAsync(request, CALLBACKS);
  }

  /** The same, but after a wait it completes on the given executor. */
  public CompletableFuture<Permit> admitAsync(Request request, Executor afterWaiting) {
    return permits.admitAsync(request, afterWaiting);
  }

  /** One of the policies' pools. Calls fail with a 404 refusal while there is no such pool. */
  public Pool pool(String policy, String limit) {
    return new Pool(enforcer.pools(), new LimitId(policy, limit), CALLBACKS);
  }

  /** This process's counts since each limit last changed, with the worst keys. */
  public Report report() {
    return enforcer.report();
  }

  /**
   * Puts the same meters as a sidecar's into the registry, and keeps them current until the close.
   * A second call with the same registry does nothing.
   */
  @Override
  public void bindTo(MeterRegistry registry) {
    synchronized (bound) {
      if (!permits.isClosed() && !bound.containsKey(registry)) {
        EnforcerMeters meters = new EnforcerMeters(enforcer, registry);
        bound.put(registry, meters);
        enforcer.addListener(meters);
        // A change may have come between the two.
        meters.changed();
      }
    }
  }

  /**
   * Refuses waiting and later requests with 503, and sends the last report, which may take a few
   * seconds. Open permits stay usable, and are no longer paced.
   */
  @Override
  public void close() {
    if (permits.close()) {
      synchronized (bound) {
        bound.values().forEach(EnforcerMeters::remove);
      }
      enforcer.close();
      vertx.close();
    }
  }

  /** The settings of {@code penstock run} that mean something without a proxy. */
  public static final class Builder {
    private final Path policies;
    private int pods = 1;
    private @Nullable Path state;
    private @Nullable String store;
    private @Nullable Clock clock;

    private Builder(Path policies) {
      this.policies = policies;
    }

    /** How many processes share buckets of Cluster scope. The default is 1. */
    public Builder pods(int count) {
      pods = count;
      return this;
    }

    /** The folder of the pools' ledger, which a policy with a pool needs. */
    public Builder state(Path folder) {
      state = folder;
      return this;
    }

    /** The Valkey or Redis that shares buckets of Cluster scope: {@code redis://HOST:PORT}. */
    public Builder store(String url) {
      store = url;
      return this;
    }

    /** For tests: see {@link dev.penstock.engine.time.SimulatedClock}. */
    public Builder clock(Clock time) {
      clock = time;
      return this;
    }

    public Penstock start() {
      return new Penstock(
          new EnforcerSettings(
              new FromFiles(policies, pods, state), EnforcerSettings.parseStore(store)),
          clock);
    }
  }
}
