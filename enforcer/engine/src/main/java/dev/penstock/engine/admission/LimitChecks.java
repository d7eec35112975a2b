package dev.penstock.engine.admission;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RefusalRenderer;
import dev.penstock.engine.bucket.LimitBuckets;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.CompiledPolicies;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.match.ParsedRequest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.IntArrayList;

/** The limits that apply to one request, in the plan's order. Reused with its ticket. */
public final class LimitChecks {
  private final IntArrayList matches = new IntArrayList();
  private LimitCheck[] claims = {};
  private int size;
  private int locks;

  /** Matches the request and reads its keys. Needs no lock. */
  public void collect(CompiledPolicies plan, ParsedRequest subject) {
    size = 0;
    locks = 0;
    plan.index.find(subject, matches);
    for (int i = 0; i < matches.size(); i++) {
      CompiledLimit guard = plan.guards.get(matches.getInt(i));
      if (!guard.spares(subject)) {
        if (size == claims.length) {
          claims = Arrays.copyOf(claims, size + 1);
          claims[size] = new LimitCheck(guard);
        }
        LimitCheck claim = claims[size++];
        claim.start(guard, subject);
        locks |= claim.locks;
      }
    }
  }

  public int size() {
    return size;
  }

  public LimitCheck get(int index) {
    return claims[index];
  }

  /** The locks that a verdict needs while the plan is the one that was matched. */
  public int locks() {
    return locks;
  }

  /** The locks that reach all of these limits' state under any later plan. */
  public int locksAfterwards() {
    int all = locks;
    for (int i = 0; i < size; i++) {
      LimitBuckets buckets = claims[i].guard.buckets;
      if (buckets != null) {
        all |= buckets.everyLockFor(claims[i].key);
      }
    }
    return all;
  }

  public boolean isRefused() {
    for (int i = 0; i < size; i++) {
      if (claims[i].objection != null && claims[i].guard.isEnforced()) {
        return true;
      }
    }
    return false;
  }

  public long hangUpGraceNanos() {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, claims[i].hangUpGraceNanos());
    }
    return nanos;
  }

  public boolean haveQuotas() {
    for (int i = 0; i < size; i++) {
      if (claims[i].quota != null) {
        return true;
      }
    }
    return false;
  }

  public Map<String, String> quotaHeaders() {
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = 0; i < size; i++) {
      RateLimitHeader quota = claims[i].quota;
      if (quota != null) {
        quota.addTo(headers);
      }
    }
    return headers;
  }

  /** The answer that the enforced limits' objections add up to. Needs no lock. */
  public Refusal refusal() {
    List<RefusalRenderer.Raised> raised = new ArrayList<>(1);
    for (int i = 0; i < size; i++) {
      LimitCheck claim = claims[i];
      if (claim.objection != null && claim.guard.isEnforced()) {
        raised.add(new RefusalRenderer.Raised(claim.guard.refusals, claim.objection));
      }
    }
    RefusalRenderer.Raised first = raised.get(0);
    return raised.size() == 1
        ? first.by().answer(first.objection())
        : RefusalRenderer.answerAll(raised);
  }
}
