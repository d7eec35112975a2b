package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket;
import dev.penstock.engine.Ticket.Ending;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An admitted request. It holds its slots until it is closed, and takes the charges of its budgets.
 * Any thread may use it, and closing it twice frees nothing twice.
 *
 * <p>Every charge counts, also one that is refused and one that comes after the close, which is
 * never refused.
 */
public final class Permit implements AutoCloseable {
  /** Shared by all requests that hold nothing. */
  static final Permit FREE = new Permit();

  private final @Nullable PermitIssuer issuer;
  private final RequestCharges charges;
  private final boolean recyclesTicket;

  // Guarded by this. Null once the request has ended.
  private @Nullable Ticket ticket;
  private volatile @Nullable Refusal stop;

  private Permit() {
    issuer = null;
    charges = RequestCharges.NONE;
    recyclesTicket = false;
  }

  Permit(PermitIssuer issuer, Ticket ticket, boolean recyclesTicket) {
    this.issuer = issuer;
    this.ticket = ticket;
    this.charges = ticket.keepCharges();
    this.recyclesTicket = recyclesTicket;
  }

  /**
   * Charges a cost that a budget names under {@code cost.reported}.
   *
   * @throws RefusedException if the work must stop
   * @throws IllegalArgumentException if the amount is negative or absurd, or the name is none
   */
  public void charge(String name, long amount) {
    charge(Map.of(name, amount));
  }

  /** Several costs, as one charge. */
  public void charge(Map<String, Long> costs) {
    stopOn(charges.report(costs));
  }

  /**
   * Charges bytes that have been received. Under {@code Pace} it blocks until more may be.
   *
   * @throws RefusedException if the work must stop
   */
  public void chargeRequestBytes(long bytes) throws InterruptedException {
    stopOn(charges.requestBytes(bytes));
    pause();
  }

  /**
   * Charges bytes that are about to be sent. Under {@code Pace} it blocks until they may be.
   *
   * @throws RefusedException if they must not be sent
   */
  public void chargeResponseBytes(long bytes) throws InterruptedException {
    stopOn(charges.responseBytes(bytes));
    pause();
  }

  /** Until the close, the {@code RateLimit} headers for the response, if a policy asks for them. */
  public Map<String, String> headers() {
    return fromTicket(Permit::headersOf, Map.of());
  }

  /** Closes it, for work that broke off, so that an adaptive limit learns nothing from its time. */
  public void fail() {
    end(Ending.FAILED);
  }

  /** The work is done. */
  @Override
  public void close() {
    end(Ending.SERVED);
  }

  /** Whoever returns from this, first or not, finds the slots free. */
  void end(Ending ending) {
    end(ending, _ -> {});
  }

  /** Tells the ticket of the response, unless the request has ended, and then ends it. */
  void end(Ending ending, Consumer<Ticket> describeResponse) {
    if (issuer == null) {
      return;
    }
    synchronized (this) {
      if (ticket != null) {
        describeResponse.accept(ticket);
        ticket.finish(ending);
        if (recyclesTicket) {
          issuer.recycle(ticket);
        }
        ticket = null;
      }
    }
  }

  /** Whether there is nothing left to free. */
  boolean hasEnded() {
    return fromTicket(_ -> false, true);
  }

  /** See {@link Ticket#clientLeft}. */
  boolean clientLeft(Executor executor, Runnable abandon) {
    return fromTicket(open -> open.clientLeft(executor, abandon), false);
  }

  /** See {@link Ticket#awaitsCost}. */
  boolean awaitsCost() {
    return fromTicket(Ticket::awaitsCost, false);
  }

  RequestCharges charges() {
    return charges;
  }

  /** The refusal that a charge has thrown, whether or not the application let it through. */
  @Nullable Refusal stop() {
    return stop;
  }

  void stopOn(@Nullable Refusal refusal) {
    if (refusal != null) {
      stop = refusal;
      throw new RefusedException(refusal);
    }
  }

  /** Counts a final value of the {@link CostHeader}. */
  void chargeAfterwards(String header) {
    if (charges.isMetered()) {
      charges.reportAfterwards(CostHeader.parse(header));
    }
  }

  /** Completes, on any thread, when the bytes that were charged last may go. */
  CompletableFuture<Void> pace() {
    return issuer == null ? CompletableFuture.completedFuture(null) : issuer.pace(charges);
  }

  /** Blocks until the bytes that were charged last may go. */
  void pause() throws InterruptedException {
    if (charges.isPaced()) {
      CompletableFuture<Void> over = pace();
      try {
        over.get();
      } catch (ExecutionException e) {
        throw new IllegalStateException("a pause cannot fail", e);
      } finally {
        over.cancel(false);
      }
    }
  }

  private <T> T fromTicket(Function<Ticket, T> read, T onceEnded) {
    // The shared permit must not become a lock that all threads take.
    if (issuer == null) {
      return onceEnded;
    }
    synchronized (this) {
      return ticket == null ? onceEnded : read.apply(ticket);
    }
  }

  private static Map<String, String> headersOf(Ticket ticket) {
    Map<String, String> headers = new LinkedHashMap<>();
    ticket.addHeaders(headers::put);
    return headers;
  }
}
