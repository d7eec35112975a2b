package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.policy.address.IpAddress;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.PlatformHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Puts a Vert.x Web router's requests through the limits. Add it before the handlers that do work,
 * {@code BodyHandler} included.
 *
 * <pre>{@code
 * PenstockHandler throttle = new PenstockHandler(penstock, registry);
 * router.route().handler(throttle).failureHandler(throttle);
 * }</pre>
 *
 * <p>As a failure handler it answers a {@link RefusedException} from a charge, and passes on every
 * other failure.
 */
public final class PenstockHandler implements PlatformHandler {
  private static final String EXCHANGE = PenstockHandler.class.getName();

  private final Penstock penstock;

  public PenstockHandler(Penstock penstock) {
    this.penstock = penstock;
  }

  /** Also binds the limits' meters to the registry. */
  public PenstockHandler(Penstock penstock, MeterRegistry registry) {
    this(penstock);
    penstock.bindTo(registry);
  }

  /** The permit to charge. It is closed when the response ends. */
  public static Permit permit(RoutingContext context) {
    return exchangeOf(context).permit;
  }

  /**
   * Writes part of a response, which budgets can pace or interrupt. Whatever is written in another
   * way is charged when the response ends. Write the next part when this one has succeeded.
   */
  public static Future<Void> write(RoutingContext context, Buffer part) {
    return exchangeOf(context).write(part);
  }

  @Override
  public void handle(RoutingContext context) {
    Refusal stop = RefusedException.behind(context.failure());
    if (stop != null) {
      VertxExchange.refuse(context, stop);
    } else if (context.failed()) {
      context.next();
    } else if (context.get(EXCHANGE) instanceof VertxExchange rerouted) {
      rerouted.attach();
      context.next();
    } else {
      admit(context);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void admit(RoutingContext context) {
    Context eventLoop = context.vertx().getOrCreateContext();
    HttpServerRequest request = context.request();
    CompletableFuture<Permit> answer =
        penstock.admitAsync(new Incoming(request), task -> eventLoop.runOnContext(v -> task.run()));
    if (!answer.isDone()) {
      context.addEndHandler(clientLeft -> answer.cancel(false));
      if (!request.isEnded()) {
        request.pause();
      }
    }
    boolean paused = !answer.isDone();
    answer.whenComplete(
        (permit, failure) -> {
          Refusal refusal = RefusedException.behind(failure);
          if (refusal != null) {
            VertxExchange.refuse(context, refusal);
          } else if (permit != null && context.response().closed()) {
            permit.end(Ending.NEVER_SERVED);
          } else if (permit != null) {
            serve(context, permit, paused);
          }
        });
  }

  /** Vert.x does not show a response's bytes before they go, so Pace is kept between requests. */
  private static void serve(RoutingContext context, Permit permit, boolean paused) {
    VertxExchange exchange = new VertxExchange(context, permit);
    context.put(EXCHANGE, exchange);
    Future<Void> turn = exchange.awaitTurn();
    HttpServerRequest request = context.request();
    boolean mustResume = (paused || !turn.isComplete()) && !request.isEnded();
    if (mustResume) {
      request.pause();
    }
    turn.onSuccess(
        _ -> {
          if (!exchange.start()) {
            return;
          }
          if (mustResume) {
            // The body flows only after this task, when the next handlers are in place.
            request.resume();
          }
          context.next();
          exchange.watch();
        });
  }

  private static VertxExchange exchangeOf(RoutingContext context) {
    VertxExchange exchange = context.get(EXCHANGE);
    if (exchange == null) {
      throw new IllegalStateException("this request has not passed a PenstockHandler");
    }
    return exchange;
  }

  private record Incoming(HttpServerRequest request) implements FrameworkRequest {
    @Override
    public String method() {
      return request.method().name();
    }

    @Override
    public String target() {
      return FrameworkRequest.targetOf(request.path(), request.query());
    }

    @Override
    public @Nullable String host() {
      HostAndPort authority = request.authority();
      return authority == null ? null : authority.host();
    }

    @Override
    public @Nullable IpAddress peer() {
      // The connection's, since a router may be set to believe any Forwarded header.
      SocketAddress peer = request.connection().remoteAddress();
      return FrameworkRequest.addressOf(peer == null ? null : peer.hostAddress());
    }

    @Override
    public List<String> rawValues(String lowerCaseName) {
      return request.headers().getAll(lowerCaseName);
    }
  }
}
