package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.engine.cost.Costs;
import dev.penstock.engine.cost.RequestCharges;
import dev.penstock.engine.time.Clock;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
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

  /** The response header, or trailer, in which an application reports costs after the fact. */
  private final @Nullable Admissions admissions;

  private final @Nullable RequestCharges bill;
  private final long admittedNanos;
  // Guarded by this. Null once the request has ended.
  private @Nullable Pass pass;
  private volatile @Nullable Refusal stop;

  private Permit() {
    admissions = null;
    bill = null;
    admittedNanos = 0;
  }

  Permit(Admissions admissions, Pass pass) {
    this.admissions = admissions;
    this.pass = pass;
    bill = pass.ticket.bill() == null ? null : pass.ticket.keepBill();
    admittedNanos = bill == null ? 0 : admissions.clock().nanos();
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
    if (bill == null) {
      costs.forEach(Costs::check);
    } else {
      stopOn(bill.report(costs));
    }
  }

  /**
   * Charges bytes that have been received. Under {@code Pace} it blocks until more may be.
   *
   * @throws RefusedException if the work must stop
   */
  public void chargeRequestBytes(long bytes) throws InterruptedException {
    if (bill != null) {
      stopOn(bill.requestBytes(bytes));
      pause();
    }
  }

  /**
   * Charges bytes that are about to be sent. Under {@code Pace} it blocks until they may be.
   *
   * @throws RefusedException if they must not be sent
   */
  public void chargeResponseBytes(long bytes) throws InterruptedException {
    if (bill != null) {
      stopOn(bill.responseBytes(bytes));
      pause();
    }
  }

  /** Until the close, the {@code RateLimit} headers for the response, if a policy asks for them. */
  public Map<String, String> headers() {
    if (admissions == null) {
      return Map.of();
    }
    synchronized (this) {
      return pass == null ? Map.of() : pass.headers();
    }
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
    if (admissions == null) {
      return;
    }
    synchronized (this) {
      if (pass == null) {
        return;
      }
      if (bill != null && ending != Ending.NEVER_SERVED) {
        bill.upstreamNanos(clock().nanos() - admittedNanos);
      }
      pass.ticket.finish(ending);
      admissions.recycle(pass);
      pass = null;
    }
  }

  /** Whether there is nothing left to free. */
  boolean hasEnded() {
    if (admissions == null) {
      return true;
    }
    synchronized (this) {
      return pass == null;
    }
  }

  /** Null if no budget matched. */
  @Nullable RequestCharges bill() {
    return bill;
  }

  /** The refusal that a charge has met, whether or not the application let it through. */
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
    if (bill != null) {
      bill.reportAfterwards(CostHeader.parse(header));
    }
  }

  /** The most to send at a time. */
  int sliceBytes() {
    return bill == null ? Integer.MAX_VALUE : bill.sliceBytes();
  }

  /** How long the slots may outlast the client; 0 if there are none that others wait for. */
  synchronized long hangUpGraceNanos() {
    return pass != null && pass.ticket.holdsSlot() ? pass.ticket.hangUpGraceNanos() : 0;
  }

  /** Only for a permit that is not {@link #FREE}. */
  Clock clock() {
    return Objects.requireNonNull(admissions).clock();
  }

  /** Only for a permit that is not {@link #FREE}. */
  CompletableFuture<Void> startPause(long nanos) {
    return Objects.requireNonNull(admissions).pauses().start(nanos);
  }

  /** Blocks until the bytes that were charged last may go. */
  void pause() throws InterruptedException {
    long nanos = bill == null ? 0 : bill.pauseNanos();
    if (nanos > 0) {
      CompletableFuture<Void> over = startPause(nanos);
      try {
        over.get();
      } catch (ExecutionException e) {
        throw new IllegalStateException("a pause cannot fail", e);
      } finally {
        over.cancel(false);
      }
    }
  }
}
