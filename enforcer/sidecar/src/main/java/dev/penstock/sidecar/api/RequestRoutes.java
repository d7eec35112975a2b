package dev.penstock.sidecar.api;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.engine.time.Clock;
import dev.penstock.runtime.Enforcer;
import dev.penstock.wire.Json;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The calls under {@code /v1/requests}. Confined to the local API's event loop. */
final class RequestRoutes {
  /** Keeps an application that never ends its work from filling the heap. */
  static final int MAX_OPEN_WORK = 10_000;

  private final Vertx vertx;
  private final Enforcer enforcer;
  private final Clock clock;
  private final RequestIds ids;
  private final Runnable onBadCost;
  private final Map<String, Work> running = new HashMap<>();
  private int waiting;

  RequestRoutes(Vertx vertx, Enforcer enforcer, RequestIds ids, Runnable onBadCost) {
    this.vertx = vertx;
    this.enforcer = enforcer;
    this.clock = enforcer.clock();
    this.ids = ids;
    this.onBadCost = onBadCost;
  }

  void admit(HttpServerRequest call, Buffer body) {
    AdmitRequestBody order = AdmitRequestBody.of(JsonBody.parse(body));
    if (waiting + running.size() >= MAX_OPEN_WORK) {
      String detail = MAX_OPEN_WORK + " requests are open already. DELETE each when it is done.";
      Replies.refuse(call, Refusal.of(503, detail));
    } else {
      new Work(order.timeout().toNanos()).arrive(call, order);
    }
  }

  void charge(HttpServerRequest call, String id, Buffer body) {
    Refusal stop = ids.charge(id, costsOf(body));
    Work work = running.get(id);
    if (work == null) {
      answer(call, stop);
    } else {
      work.onCharged(call, stop);
    }
  }

  void end(HttpServerRequest call, String id) {
    Work work = running.get(id);
    if (work != null) {
      work.end(Ending.SERVED);
    }
    answer(call, work != null ? null : ids.requireEnded(id));
  }

  private Map<String, Long> costsOf(Buffer body) {
    try {
      JsonBody json = JsonBody.parse(body);
      Map<String, Long> costs = new HashMap<>();
      for (String name : json.names()) {
        long amount = wholeNumber(name, Objects.requireNonNull(json.text(name)));
        Costs.check(name, amount);
        costs.put(name, amount);
      }
      return costs;
    } catch (IllegalArgumentException e) {
      onBadCost.run();
      throw e;
    }
  }

  /** Languages whose numbers are all floats write 1024 as 1024.0, and a million as 1e+06. */
  private static long wholeNumber(String name, String text) {
    try {
      if (text.length() <= 40) {
        return new BigDecimal(text).longValueExact();
      }
    } catch (ArithmeticException | NumberFormatException e) {
      // The same answer as for a text that is too long to be worth reading.
    }
    throw Json.invalid(name, "the amount must be a whole number, from 0 to " + Costs.MAX_AMOUNT);
  }

  private static void answer(HttpServerRequest call, @Nullable Refusal refusal) {
    if (refusal == null) {
      Replies.empty(call, 204);
    } else {
      Replies.refuse(call, refusal);
    }
  }

  /** Work that does not pass the proxy, from its arrival to its end. */
  private final class Work {
    private final Context eventLoop = vertx.getOrCreateContext();
    private final Ticket ticket = enforcer.engine().newTicket(onEventLoop(this::poll));
    private final long timeoutNanos;

    // Set for as long as it waits.
    private @Nullable HttpServerRequest caller;
    private String id = "";
    private long startedNanos;
    private long lastCallNanos;
    private Clock.@Nullable Alarm timeout;

    Work(long timeoutNanos) {
      this.timeoutNanos = timeoutNanos;
    }

    void arrive(HttpServerRequest call, AdmitRequestBody order) {
      ticket.admit(order.request());
      caller = call;
      waiting++;
      call.response().closeHandler(closed -> stopWaiting());
      poll();
    }

    private void stopWaiting() {
      if (caller != null) {
        caller = null;
        waiting--;
        ticket.finish(Ending.NEVER_SERVED);
      }
    }

    private void poll() {
      HttpServerRequest call = caller;
      Ticket.State state = ticket.poll();
      if (call == null || state == Ticket.State.WAITING) {
        return;
      }
      if (state == Ticket.State.REFUSED) {
        Replies.refuse(call, ticket.refusal());
        stopWaiting();
        return;
      }
      caller = null;
      waiting--;
      id = ids.open(ticket.bill() == null ? null : ticket.keepBill(), true);
      running.put(id, this);
      startedNanos = clock.nanos();
      lastCallNanos = startedNanos;
      checkTimeout();
      ticket.addHeaders(call.response()::putHeader);
      call.response().putHeader("location", "/v1/requests/" + id);
      Replies.json(call, 201, new JsonObject().put("id", id));
    }

    /** Under Pace, the answer comes when the bytes may go. */
    void onCharged(HttpServerRequest call, @Nullable Refusal stop) {
      RequestCharges bill = ticket.bill();
      long pause = stop == null && bill != null ? bill.pauseNanos() : 0;
      lastCallNanos = clock.nanos() + pause;
      if (pause == 0) {
        answer(call, stop);
      } else {
        clock.after(pause, onEventLoop(() -> answer(call, null)));
      }
    }

    private void checkTimeout() {
      if (!running.containsKey(id)) {
        return;
      }
      long left = lastCallNanos + timeoutNanos - clock.nanos();
      if (left > 0) {
        timeout = clock.after(left, onEventLoop(this::checkTimeout));
      } else {
        end(Ending.FAILED);
      }
    }

    void end(Ending ending) {
      running.remove(id);
      if (timeout != null) {
        timeout.cancel();
      }
      RequestCharges bill = ticket.bill();
      if (bill != null) {
        bill.upstreamNanos(clock.nanos() - startedNanos);
      }
      ticket.finish(ending);
      ids.end(id);
    }

    private Runnable onEventLoop(Runnable task) {
      return () -> eventLoop.runOnContext(_ -> task.run());
    }
  }
}
