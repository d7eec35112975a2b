package dev.penstock.operator.kube;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.operator.kube.OperatorMetrics.Write;
import dev.penstock.operator.memory.LargeInputs;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Makes the leader's writes: checks the Lease before each, counts it, and bounds how many are in
 * flight. The bound for a namespace keeps one whose writes hang from taking every slot.
 */
public final class ApiWriter {
  private static final int MAX_IN_FLIGHT = 64;
  private static final int MAX_IN_FLIGHT_PER_NAMESPACE_AND_KIND = 4;

  /** The API server answers a write with the whole object. */
  private static final int MAX_LARGE_IN_FLIGHT = 2;

  private final BooleanSupplier holdsLease;
  private final OperatorMetrics metrics;
  private final Semaphore slots = new Semaphore(MAX_IN_FLIGHT, true);
  private final Semaphore largeSlots = new Semaphore(MAX_LARGE_IN_FLIGHT, true);
  private final LoadingCache<List<?>, Semaphore> slotsByNamespaceAndKind =
      Caffeine.newBuilder()
          .weakValues()
          .build(_ -> new Semaphore(MAX_IN_FLIGHT_PER_NAMESPACE_AND_KIND, true));

  public ApiWriter(BooleanSupplier holdsLease, OperatorMetrics metrics) {
    this.holdsLease = holdsLease;
    this.metrics = metrics;
  }

  /** Returns what the call returns, or nothing if the API server answers with {@code status}. */
  public <T> Optional<T> writeUnless(int status, Write kind, String namespace, Supplier<T> call) {
    return writeUnless(status, kind, namespace, 0, call);
  }

  /** As above, for an object that may be large. */
  public <T> Optional<T> writeUnless(
      int status, Write kind, String namespace, long objectBytes, Supplier<T> call) {
    return ApiErrors.unless(
        status, () -> write(kind, namespace, objectBytes > LargeInputs.LARGER_THAN, call));
  }

  public <T> T write(Write kind, String namespace, Supplier<T> call) {
    return write(kind, namespace, false, call);
  }

  private <T> T write(Write kind, String namespace, boolean large, Supplier<T> call) {
    Semaphore ownSlots = slotsByNamespaceAndKind.get(List.of(namespace, kind));
    ownSlots.acquireUninterruptibly();
    if (large) {
      largeSlots.acquireUninterruptibly();
    }
    slots.acquireUninterruptibly();
    try {
      if (!holdsLease.getAsBoolean()) {
        // A process that was frozen would otherwise overwrite the next leader's work.
        throw new IllegalStateException("the Lease has expired");
      }
      T result = call.get();
      metrics.wrote(kind);
      return result;
    } finally {
      slots.release();
      if (large) {
        largeSlots.release();
      }
      ownSlots.release();
    }
  }
}
