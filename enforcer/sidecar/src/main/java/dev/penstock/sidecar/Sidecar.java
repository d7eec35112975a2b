package dev.penstock.sidecar;

import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.time.Clock;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.settings.EnforcerSettings.FromPod;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.sidecar.admin.AdminPort;
import dev.penstock.sidecar.admin.MetricsPage;
import dev.penstock.sidecar.admin.ProxyEvents;
import dev.penstock.sidecar.api.LocalApi;
import dev.penstock.sidecar.api.RequestIds;
import dev.penstock.sidecar.memory.MemoryAccounts;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.proxy.Proxy;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.SocketAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An enforcer with its three kinds of port: the proxy's, the admin port and the local API. */
public final class Sidecar implements AutoCloseable {
  private static final int MAX_EVENT_LOOPS = 4;

  /** Room for a hold's id of 1,024 bytes, each of them escaped. */
  private static final int MAX_REQUEST_LINE = 8192;

  private static final int ADMIN_IDLE_SECONDS = 120;

  /** Apart from the enforcer's budget, so that no flood of requests can fail a probe. */
  private static final int ADMIN_BYTES = 4 << 20;

  private final Vertx vertx;
  private final Enforcer enforcer;
  private final Proxy proxy;
  private final InetSocketAddress apiAddress;
  private final AdminPort admin;
  private final InetSocketAddress adminAddress;

  private Sidecar(Vertx vertx, Enforcer enforcer, SidecarSettings settings) {
    this.vertx = vertx;
    this.enforcer = enforcer;
    RequestIds ids = new RequestIds(enforcer.clock(), enforcer.memory());
    var events = new ProxyEvents(ids);
    var shared =
        new ProxyContext(
            vertx,
            enforcer.engine(),
            enforcer.clock(),
            enforcer.memory(),
            settings.limits(),
            events);
    proxy = await(Proxy.start(shared, settings.routes()));
    MetricsPage metrics = new MetricsPage(enforcer, shared, events);
    enforcer.addListener(metrics);
    LocalApi api = new LocalApi(enforcer, ids, () -> events.faulted(ProxyFault.BAD_COST));
    apiAddress = listen(settings.api(), new HttpServerOptions(), enforcer.memory(), api);
    if (settings.enforcer().origin() instanceof FromPod pod) {
      PreStopWatcher.watch(pod.environment(), enforcer.controlThread(), proxy::retireConnections);
    }
    // Last, so that whoever can ask whether it is ready finds everything else listening.
    admin = new AdminPort(vertx, metrics, settings.probes());
    adminAddress =
        listen(
            settings.admin(),
            new HttpServerOptions().setIdleTimeout(ADMIN_IDLE_SECONDS),
            new MemoryBudget(ADMIN_BYTES),
            admin);
    enforcer.startWatching();
  }

  /**
   * Blocks until the policies are in force and every port listens.
   *
   * @throws StartException with the cause
   */
  public static Sidecar start(SidecarSettings settings) {
    return start(settings, null);
  }

  /** The same, with the limits on a given clock. */
  public static Sidecar start(SidecarSettings settings, @Nullable Clock clock) {
    // Policy files are read while Vert.x starts.
    CompletableFuture<Vertx> vertx = CompletableFuture.supplyAsync(Sidecar::newVertx);
    Enforcer enforcer = null;
    try {
      enforcer = Enforcer.load(settings.enforcer(), vertx::join, clock);
      return new Sidecar(vertx.join(), enforcer, settings);
    } catch (RuntimeException e) {
      if (enforcer != null) {
        enforcer.close();
      }
      await(vertx.join().close());
      throw e;
    }
  }

  /** Where the proxy listens, in the order of the routes. */
  public List<InetSocketAddress> proxyAddresses() {
    return proxy.addresses();
  }

  public InetSocketAddress adminAddress() {
    return adminAddress;
  }

  public InetSocketAddress apiAddress() {
    return apiAddress;
  }

  /**
   * Stops being ready, and lets running and waiting requests finish. Probes and the local API go on
   * until {@link #close}.
   *
   * @return false if that took longer than {@code timeout}
   */
  public boolean drain(Duration timeout) {
    admin.drain();
    return await(
        proxy
            .drain()
            .map(true)
            .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
            .otherwise(false));
  }

  /** Aborts the requests that still run, and sends the last report. */
  @Override
  public void close() {
    await(proxy.close());
    enforcer.close();
    await(vertx.close());
  }

  private InetSocketAddress listen(
      InetSocketAddress address,
      HttpServerOptions options,
      MemoryBudget memory,
      Handler<HttpServerRequest> handler) {
    var accounts = new MemoryAccounts(memory, 1);
    options.setHttp2ClearTextEnabled(false).setMaxInitialLineLength(MAX_REQUEST_LINE);
    options.setHandle100ContinueAutomatically(true);
    Future<HttpServer> listening =
        vertx
            .createHttpServer(options)
            .connectionHandler(connection -> ConnectionMeter.install(connection, accounts))
            .requestHandler(handler)
            .listen(SocketAddress.inetSocketAddress(address));
    HttpServer server =
        await(listening.recover(e -> Future.failedFuture(SocketErrors.cannotListen(address, e))));
    return new InetSocketAddress(address.getAddress(), server.actualPort());
  }

  /** Unlike {@link Future#await}, lets a fork-join pool replace the thread that it blocks. */
  private static <T> T await(Future<T> future) {
    try {
      return future.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof StartException cause ? cause : e;
    }
  }

  private static Vertx newVertx() {
    int cores = Runtime.getRuntime().availableProcessors();
    return Vertx.vertx(
        new VertxOptions()
            .setPreferNativeTransport(true)
            .setEventLoopPoolSize(Math.min(cores, MAX_EVENT_LOOPS))
            .setWorkerPoolSize(2)
            .setInternalBlockingPoolSize(2)
            // An idle enforcer should sleep.
            .setBlockedThreadCheckInterval(Duration.ofSeconds(30).toMillis())
            .setFileSystemOptions(
                new FileSystemOptions()
                    .setClassPathResolvingEnabled(false)
                    .setFileCachingEnabled(false)));
  }
}
