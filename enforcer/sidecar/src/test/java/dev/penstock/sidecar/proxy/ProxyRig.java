package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.penstock.engine.Engine;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.engine.stats.LimitStats;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import dev.penstock.sidecar.net.SocketErrors;
import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.sidecar.proxy.context.ProxyObserver;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.spi.transport.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A proxy with a real engine and a clock that the test moves. After each test it checks that no
 * slot, claim or buffer is left behind.
 */
final class ProxyRig implements AfterEachCallback, ProxyObserver {
  static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  /** For the tests' own clients and servers. */
  static final Vertx PEERS = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2));

  // One loop each, so that every client shares one pool of connections to the application.
  private static final Vertx NATIVE =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setPreferNativeTransport(true));
  private static final Vertx NIO = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));

  final SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
  final Engine engine = new Engine(clock);
  final List<ProxyFault> faults = new CopyOnWriteArrayList<>();
  final Map<String, RequestCharges> openBills = new ConcurrentHashMap<>();
  ProxyLimits limits = ProxyLimits.DEFAULTS;
  MemoryBudget memory = new MemoryBudget(80 << 20);
  ProxyContext shared;
  Proxy proxy;

  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final List<Throwable> unexpected = new CopyOnWriteArrayList<>();
  private final java.util.logging.Logger log =
      java.util.logging.Logger.getLogger(SocketErrors.class.getName());
  private Vertx vertx = NATIVE;
  private ServerSocket application;

  ProxyRig onNio() {
    vertx = NIO;
    return this;
  }

  /** As if the process had no descriptor left for a socket to the application. */
  ProxyRig withoutDescriptors() {
    ChannelFactory<Channel> none =
        () -> {
          throw new ChannelException("Too many open files");
        };
    Transport transport =
        stub(Transport.class, ((VertxInternal) vertx).transport(), "channelFactory", none);
    vertx = stub(VertxInternal.class, (VertxInternal) vertx, "transport", transport);
    return this;
  }

  private static <T> T stub(Class<T> type, T real, String method, Object answer) {
    return type.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (self, called, arguments) ->
                called.getName().equals(method) ? answer : called.invoke(real, arguments)));
  }

  /** Puts the proxy before a socket that the test answers from, by {@link #accept}. */
  ProxyRig start() throws IOException {
    application = closing(new ServerSocket(0, 1000, LOOPBACK));
    application.setSoTimeout(30_000);
    return start(application.getLocalPort());
  }

  ProxyRig start(int applicationPort) {
    return start(
        List.of(
            new ProxyRoute(
                new InetSocketAddress(LOOPBACK, 0),
                new InetSocketAddress(LOOPBACK, applicationPort))));
  }

  ProxyRig start(List<ProxyRoute> routes) {
    log.setFilter(entry -> unexpected.add(entry.getThrown()));
    shared = new ProxyContext(vertx, engine, clock, memory, limits, this);
    proxy = join(Proxy.start(shared, routes));
    return this;
  }

  /** Applies a policy named shop with these limits, each a YAML map on one line. */
  ProxyRig limit(String... limits) {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop}
        spec: {selector: {}, trustedProxies: [], limits: [%s]}
        """
            .formatted(String.join(", ", limits));
    Reading reading = PolicyReader.read("test", yaml).get(0);
    assertThat(reading).isInstanceOf(Reading.Valid.class);
    engine.apply(List.of(((Reading.Valid) reading).policy()));
    return this;
  }

  int port() {
    return proxy.addresses().get(0).getPort();
  }

  RawConnection connect() throws IOException {
    return closing(new RawConnection(new Socket(LOOPBACK, port())));
  }

  RawConnection accept() throws IOException {
    return closing(new RawConnection(application.accept()));
  }

  void stopApplication() throws IOException {
    application.close();
  }

  <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  /** Lets time pass a second at a time, so that the proxy sweeps as it would. */
  void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      pass(Duration.ofSeconds(1));
    }
  }

  void pass(Duration time) {
    settle();
    clock.advance(time);
    settle();
  }

  /** Waits for a few turns of the proxy's loop, in which it reads what has been sent to it. */
  void settle() {
    EventLoop loop = ((VertxInternal) vertx).nettyEventLoopGroup().next();
    for (int turn = 0; turn < 3; turn++) {
      loop.schedule(() -> {}, 1, TimeUnit.MILLISECONDS).syncUninterruptibly();
    }
  }

  long loopCpuNanos() throws Exception {
    Callable<Long> own =
        java.lang.management.ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime;
    return ((VertxInternal) vertx).nettyEventLoopGroup().submit(own).get();
  }

  int inFlight() {
    return engine.stats().stream().mapToInt(LimitStats::inFlight).sum();
  }

  int queued() {
    return engine.stats().stream().mapToInt(LimitStats::queued).sum();
  }

  long cost() {
    return engine.stats().stream().mapToLong(LimitStats::cost).sum();
  }

  static void until(Callable<Boolean> condition) {
    polling().until(condition);
  }

  static ConditionFactory polling() {
    return await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(60));
  }

  static <T> T join(Future<T> future) {
    return future.toCompletionStage().toCompletableFuture().orTimeout(60, TimeUnit.SECONDS).join();
  }

  @Override
  public String requestBegan(RequestCharges bill) {
    String id = UUID.randomUUID().toString();
    openBills.put(id, bill);
    return id;
  }

  @Override
  public void requestEnded(String id) {
    openBills.remove(id);
  }

  @Override
  public void faulted(ProxyFault fault) {
    if (!((VertxInternal) vertx).nettyEventLoopGroup().next().inEventLoop()) {
      unexpected.add(new AssertionError(fault + " off the event loop"));
    }
    faults.add(fault);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (proxy != null) {
      join(proxy.close());
    }
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    if (proxy != null) {
      polling()
          .untilAsserted(
              () -> {
                assertThat(inFlight() + queued()).as("slots and waiters").isZero();
                assertThat(openBills).isEmpty();
                assertThat(unexpected).as("logged errors").isEmpty();
                assertThat(shared.memory.heldBytes()).as("claimed bytes").isZero();
                assertThat(memory.claimed()).as("the whole budget").isZero();
                assertThat(shared.connections()).as("connections").isZero();
                assertThat(Sockets.ALLOCATOR.pinnedDirectMemory()).as("buffers").isZero();
              });
    }
  }
}
