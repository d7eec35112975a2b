package dev.penstock.runtime.store;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import dev.penstock.runtime.concurrent.Backoff;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Response;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shared buckets in Valkey or Redis.
 *
 * <p>One call that fails or is late makes the store unavailable, so that no further request waits
 * for it. It is available again once a new connection has carried out a probe in time. A new
 * connection also finds the new master after a failover.
 */
public final class ValkeyStore implements BucketStore {
  private static final System.Logger LOG = System.getLogger(ValkeyStore.class.getName());
  private static final long CONNECT_MILLIS = 2000;
  private static final long PROBE_EVERY_MILLIS = 5000;
  private static final long LAST_SETTLEMENTS_MILLIS = 3000;

  /**
   * A real lease call, so that it also fails on a replica, or for a user who may not run scripts.
   */
  private static final LeaseRequest PROBE =
      new LeaseRequest(
          new LimitId("", "probe"), "", new BucketRefill(1, 1_000_000_000, 1), 0, 0, 0, 0);

  private final Vertx vertx;
  private final Context context;
  private final Clock clock;
  private final StoreAddress address;
  private final RedisOptions options;
  private final LeaseScript script;
  private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

  /** Null while the store is unavailable. Written, like all below, only on the context. */
  private volatile @Nullable RedisConnection connection;

  private volatile long returnedAt = NEVER_AWAY;
  private @Nullable Redis client;
  private final SettlementQueue settlements = new SettlementQueue();

  /**
   * Short, since a pod that returns later than the others spends its even share on top of theirs.
   */
  private final Backoff retries = new Backoff(Duration.ofMillis(100), Duration.ofMillis(500));

  private long timer = -1;
  private boolean inOutage;
  private boolean closed;

  /**
   * Starts to connect.
   *
   * @param namespace keeps apart the keys of policies that have the same name
   * @param trustedPem the certificates to trust in place of the JVM's
   */
  public ValkeyStore(
      Vertx vertx,
      Clock clock,
      StoreAddress address,
      String namespace,
      @Nullable String trustedPem) {
    this.vertx = vertx;
    this.context = vertx.getOrCreateContext();
    this.clock = clock;
    this.address = address;
    this.options = optionsOf(address, trustedPem);
    this.script = new LeaseScript(namespace);
    context.runOnContext(_ -> connect());
  }

  private static RedisOptions optionsOf(StoreAddress address, @Nullable String trustedPem) {
    NetClientOptions net = new NetClientOptions().setTcpNoDelay(true).setTcpKeepAlive(true);
    net.setSsl(address.tls()).setHostnameVerificationAlgorithm("HTTPS");
    if (trustedPem != null && !trustedPem.isBlank()) {
      net.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(trustedPem)));
    }
    RedisOptions options = new RedisOptions().setNetClientOptions(net);
    address.endpoints().forEach(options::addConnectionString);
    if (address.sentinelMaster() != null) {
      options.setType(RedisClientType.SENTINEL).setMasterName(address.sentinelMaster());
    } else if (address.cluster()) {
      options.setType(RedisClientType.CLUSTER);
    }
    return options;
  }

  /** Completes within a few seconds, when the store has first answered or failed to. */
  public CompletableFuture<Void> firstAttempt() {
    return firstAttempt;
  }

  @Override
  public boolean isAvailable() {
    return connection != null;
  }

  @Override
  public long returnedAt() {
    return returnedAt;
  }

  @Override
  public void lease(LeaseRequest request, Consumer<@Nullable LeaseGrant> done) {
    context.runOnContext(
        _ -> {
          if (request.wanted() > 0) {
            sendAndReply(request, done);
          } else {
            settlements.add(() -> sendAndReply(request, done));
          }
        });
  }

  private Future<LeaseGrant> sendAndReply(
      LeaseRequest request, Consumer<@Nullable LeaseGrant> done) {
    return send(request)
        .onComplete(answer -> done.accept(answer.succeeded() ? answer.result() : null));
  }

  /**
   * Completes when the connection is closed, after the lease calls made so far have been answered
   * or have had a few seconds.
   */
  public CompletableFuture<Void> close() {
    Promise<Void> done = Promise.promise();
    context.runOnContext(
        _ -> {
          closed = true;
          Runnable end =
              () -> {
                disconnect();
                done.tryComplete();
              };
          vertx.cancelTimer(timer);
          timer =
              vertx.setTimer(
                  LAST_SETTLEMENTS_MILLIS + address.timeout().toMillis(), late -> end.run());
          settlements.add(() -> send(PROBE).onComplete(last -> end.run()));
        });
    return done.future().toCompletionStage().toCompletableFuture();
  }

  private Future<LeaseGrant> send(LeaseRequest request) {
    RedisConnection current = connection;
    return current == null
        ? Future.failedFuture("the store is unavailable")
        : sendInTime(current, request)
            .map(answer -> LeaseScript.grantOf(request, answer))
            .onFailure(cause -> lose(current, cause));
  }

  private Future<Response> sendInTime(RedisConnection to, LeaseRequest request) {
    return to.send(script.call(request))
        .timeout(address.timeout().toMillis(), TimeUnit.MILLISECONDS);
  }

  private void connect() {
    if (closed) {
      return;
    }
    client = Redis.createClient(vertx, options);
    client
        .connect()
        // Until it is in use, its failures show in the probes.
        .map(fresh -> fresh.exceptionHandler(cause -> {}))
        // The first call pays for loading code at both ends, so it is the second that must be
        // quick.
        .compose(fresh -> fresh.send(script.call(PROBE)).map(fresh))
        .timeout(CONNECT_MILLIS, TimeUnit.MILLISECONDS)
        .compose(fresh -> sendInTime(fresh, PROBE).map(fresh))
        .onSuccess(this::use)
        .onFailure(this::retryAfter)
        .onComplete(_ -> firstAttempt.complete(null));
  }

  private void use(RedisConnection fresh) {
    if (closed) {
      return;
    }
    fresh.exceptionHandler(cause -> lose(fresh, cause));
    fresh.endHandler(_ -> lose(fresh, new IllegalStateException("it closed the connection")));
    if (inOutage) {
      returnedAt = clock.nanos();
    }
    connection = fresh;
    retries.reset();
    inOutage = false;
    timer = vertx.setPeriodic(PROBE_EVERY_MILLIS, _ -> send(PROBE));
    LOG.log(Level.INFO, "Sharing buckets through the store at " + address);
  }

  private void lose(RedisConnection lost, Throwable cause) {
    if (lost.equals(connection)) {
      retryAfter(cause);
    }
  }

  private void retryAfter(Throwable cause) {
    disconnect();
    if (closed) {
      return;
    }
    if (!inOutage) {
      inOutage = true;
      String why = StoreAddress.withoutPasswords(String.valueOf(cause.getMessage()));
      LOG.log(
          Level.WARNING, "Keeping to even shares, for the store at " + address + " failed: " + why);
    }
    timer = vertx.setTimer(retries.next().toMillis(), _ -> connect());
  }

  private void disconnect() {
    connection = null;
    vertx.cancelTimer(timer);
    if (client != null) {
      client.close();
      client = null;
    }
  }
}
