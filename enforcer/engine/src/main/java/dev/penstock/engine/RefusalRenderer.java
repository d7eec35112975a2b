package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.limit.RefusalCause;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.RefusalStyle;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Turns one limit's objections into answers. A flood gets the same few, so they are kept. */
public final class RefusalRenderer {
  private static final long SECOND = Duration.ofSeconds(1).toNanos();

  private record Rendered(Denial objection, Refusal refusal) {
    boolean answers(Denial other) {
      return objection.cause() == other.cause()
          && Objects.equals(objection.bucket(), other.bucket())
          && Refusal.secondsOf(objection.retryNanos()) == Refusal.secondsOf(other.retryNanos());
    }
  }

  /** An objection, and whose it is. */
  public record Raised(RefusalRenderer by, Denial objection) {}

  private final LimitId id;
  private final RefusalStyle style;

  /** By the wait in seconds, which is all that differs between the keys of one flood. */
  private final AtomicReferenceArray<@Nullable Rendered> recent = new AtomicReferenceArray<>(16);

  public RefusalRenderer(LimitId id, RefusalStyle style) {
    this.id = id;
    this.style = style;
  }

  public Refusal answer(Denial objection) {
    int slot = (int) (Refusal.secondsOf(objection.retryNanos()) % recent.length());
    Rendered known = recent.get(slot);
    if (known == null || !known.answers(objection)) {
      known = new Rendered(objection, answerAll(List.of(new Raised(this, objection))));
      recent.set(slot, known);
    }
    return known.refusal().retryingAfter(objection.retryNanos());
  }

  /** Names every limit. The one that takes longest to pass sets the status and the wait. */
  public static Refusal answerAll(List<Raised> all) {
    Raised worst =
        all.stream().max(Comparator.comparingLong(r -> r.objection().retryNanos())).orElseThrow();
    Map<String, String> headers = new LinkedHashMap<>();
    for (Raised raised : all) {
      BucketRefill bucket = raised.objection().bucket();
      if (bucket != null) {
        new RateLimitHeader(raised.by().id, bucket, 0, raised.objection().retryNanos())
            .addTo(headers);
      }
      // Without one limit's CORS header, a browser could not read the refusal at all.
      raised
          .by()
          .style
          .headers()
          .forEach((name, value) -> headers.putIfAbsent(name.toLowerCase(Locale.ROOT), value));
    }
    RefusalCause cause = worst.objection().cause();
    return new Refusal(
        cause.status,
        cause.detail + " " + worst.by().id + ".",
        all.stream().map(raised -> raised.by().id).toList(),
        styleFor(cause, worst.by().style),
        worst.objection().retryNanos(),
        headers);
  }

  /** What can never fit stays a 422: another status would invite the client to try again. */
  static RefusalStyle styleFor(RefusalCause cause, RefusalStyle style) {
    return cause == RefusalCause.CHARGE_TOO_LARGE
        ? new RefusalStyle(null, style.type(), style.headers())
        : style;
  }

  /** Up to twice an estimate, so that those who were refused together do not return together. */
  public static long jittered(long estimateNanos) {
    long nanos = Math.max(SECOND, Math.min(60 * SECOND, estimateNanos));
    return ThreadLocalRandom.current().nextLong(nanos, 2 * nanos);
  }

  /** Nothing tells how soon a pipeline will drain. */
  public static long poolRetryNanos() {
    return jittered(5 * SECOND);
  }
}
