package dev.penstock.sidecar.api;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.time.Clock;
import dev.penstock.runtime.Enforcer;
import dev.penstock.sidecar.memory.MemoryAccount;
import dev.penstock.sidecar.memory.MemoryAccounts;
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

  /** A piece of work with its id and its timer, without its ticket. */
  private static final int WORK_BYTES = 512;

  private final Enforcer enforcer;
  private final MemoryAccounts accounts;
  private final Clock clock;
  private final RequestIds ids;
  private final Runnable onBadCost;
  private final Map<String, OpenWork> running = new HashMap<>();
  private int waiting;

  RequestRoutes(Enforcer enforcer, RequestIds ids, Runnable onBadCost) {

    this.enforcer = enforcer;
    this.accounts = new MemoryAccounts(enforcer.memory(), 1);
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
      new OpenWork(order.timeout().toNanos()).arrive(call, order);
    }
  }

  void charge(HttpServerRequest call, String id, Buffer body) {
    Refusal stop = ids.charge(id, costsOf(body));
    OpenWork work = running.get(id);
    if (work == null) {
      answer(call, stop);
    } else {
      work.onCharged(call, stop);
    }
  }

  void end(HttpServerRequest call, String id) {
    OpenWork work = running.get(id);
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
  private final class OpenWork {
    private final Context eventLoop = Vertx.currentContext();
    private final Ticket ticket = enforcer.engine().newTicket();
    private final MemoryAccount.Claim claim = accounts.open().newClaim();
    private final long timeoutNanos;

    private String id = "";
    private long lastCallNanos;
    private Clock.@Nullable Alarm timeout;

    OpenWork(long timeoutNanos) {
      this.timeoutNanos = timeoutNanos;
    }

    void arrive(HttpServerRequest call, AdmitRequestBody order) {
      Ticket.State state = ticket.admit(order.request());
      if (state != Ticket.State.WAITING) {
        onVerdict(call, state);
        return;
      }
      if (!claimMemory(call, order.memoryBytes())) {
        return;
      }
      waiting++;
      call.response()
          .closeHandler(
              _ -> {
                if (ticket.cancelWait()) {
                  waiting--;
                  claim.release();
                }
              });
      ticket.whenDecided(
          this::onEventLoop,
          verdict -> {
            waiting--;
            onVerdict(call, verdict);
          });
    }

    /** Refuses the work, and returns false, if there is no room for it. */
    private boolean claimMemory(HttpServerRequest call, long requestBytes) {
      if (claim.set(WORK_BYTES + ticket.trim() + requestBytes)) {
        return true;
      }
      claim.release();
      ticket.finish(Ending.NEVER_SERVED);
      Replies.refuse(
          call,
          Refusal.of(
              503, "There is no memory left to hold the request. DELETE each when it is done."));
      return false;
    }

    private void onVerdict(HttpServerRequest call, Ticket.State verdict) {
      if (verdict == Ticket.State.REFUSED) {
        claim.release();
        Replies.refuse(call, ticket.refusal());
        return;
      }
      if (!claimMemory(call, 0)) {
        return;
      }
      id = ids.open(ticket.keepCharges(), true);
      running.put(id, this);
      lastCallNanos = clock.nanos();
      checkTimeout();
      ticket.addHeaders(call.response()::putHeader);
      call.response().putHeader("location", "/v1/requests/" + id);
      Replies.json(call, 201, JsonObject.of("id", id).toBuffer());
    }

    /** Under Pace, the answer comes when the bytes may go. */
    void onCharged(HttpServerRequest call, @Nullable Refusal stop) {
      RequestCharges charges = ticket.charges();
      lastCallNanos = clock.nanos() + (stop == null ? charges.pauseNanos() : 0);
      if (stop != null || charges.pace(this::onEventLoop, () -> answer(call, null)) == null) {
        answer(call, stop);
      }
    }

    private void checkTimeout() {
      if (!running.containsKey(id)) {
        return;
      }
      long left = lastCallNanos + timeoutNanos - clock.nanos();
      if (left > 0) {
        timeout = clock.after(left, () -> onEventLoop(this::checkTimeout));
      } else {
        end(Ending.FAILED);
      }
    }

    void end(Ending ending) {
      running.remove(id);
      if (timeout != null) {
        timeout.cancel();
      }
      ticket.finish(ending);
      ids.end(id);
      claim.release();
    }

    private void onEventLoop(Runnable task) {
      eventLoop.runOnContext(_ -> task.run());
    }
  }
}
