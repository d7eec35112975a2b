package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import org.jspecify.annotations.Nullable;

/**
 * A limit has refused a request, a charge or a hold. It is unchecked, so that a charge deep in the
 * work can unwind to the adapter, which gives the answer. It has no stack trace, since under
 * overload there are many.
 */
public final class RefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Refusal refusal;

  RefusedException(Refusal refusal) {
    super(refusal.detail(), null, false, false);
    this.refusal = refusal;
  }

  /** The status, headers and body to answer with, for HTTP or gRPC. */
  public Refusal refusal() {
    return refusal;
  }

  /** The refusal behind a failure, however frameworks have wrapped it. */
  static @Nullable Refusal behind(@Nullable Throwable failure) {
    for (int depth = 0; failure != null && depth < 16; depth++, failure = failure.getCause()) {
      if (failure instanceof RefusedException refused) {
        return refused.refusal;
      }
    }
    return null;
  }
}
