package dev.penstock.engine;

import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.limit.RefusalCause;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Turns limits' denials into a {@link Refusal}. A flood gets the same few, so they are cached. */
final class RefusalRenderer {
  private record Rendered(Denial denial, Refusal refusal) {
    boolean answers(Denial other) {
      return denial.detail().equals(other.detail())
          && denial.retrySeconds() == other.retrySeconds()
          && Objects.equals(denial.limit(), other.limit())
          && Objects.equals(denial.style(), other.style())
          && Objects.equals(denial.bucket(), other.bucket());
    }
  }

  /** By limit and wait in seconds, which is all that differs between the keys of one flood. */
  private static final AtomicReferenceArray<@Nullable Rendered> RECENT =
      new AtomicReferenceArray<>(256);

  private RefusalRenderer() {}

  static Refusal render(List<Denial> denials) {
    if (denials.size() > 1) {
      return renderAnew(denials);
    }
    Denial denial = denials.getFirst();
    int slot = Math.floorMod(denial.limit().hashCode() + denial.retrySeconds(), RECENT.length());
    Rendered known = RECENT.get(slot);
    if (known == null || !known.answers(denial)) {
      known = new Rendered(denial, renderAnew(denials));
      RECENT.set(slot, known);
    }
    return known.refusal().retryingAfter(denial.retryNanos());
  }

  /** Names every limit. The one that takes longest to pass sets the status and the wait. */
  private static Refusal renderAnew(List<Denial> denials) {
    Denial longest =
        Collections.max(
            denials, Comparator.comparingLong(Denial::retryNanos).thenComparing(Denial::cause));
    Map<String, String> headers = new LinkedHashMap<>();
    for (Denial denial : denials) {
      if (denial.bucket() != null) {
        new RateLimitHeader(denial.limit(), denial.bucket(), 0, denial.retryNanos()).addTo(headers);
      }
      // Without one limit's CORS header, a browser could not read the refusal at all.
      denial
          .style()
          .headers()
          .forEach((name, value) -> headers.putIfAbsent(name.toLowerCase(Locale.ROOT), value));
    }
    RefusalCause cause = longest.cause();
    return new Refusal(
        cause.status,
        longest.detail() + " " + longest.limit() + ".",
        denials.stream().map(Denial::limit).toList(),
        cause.styleOf(longest.style()),
        longest.retryNanos(),
        headers);
  }
}
