package dev.penstock.engine;

import dev.penstock.engine.bucket.BucketSet;
import dev.penstock.engine.match.Subject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.IntArrayList;

/** The limits that apply to one request, in the plan's order. Reused with its ticket. */
final class Claims {
  private final IntArrayList matches = new IntArrayList();
  private Claim[] claims = {};
  private int size;
  private int locks;

  /** Matches the request and reads its keys. Needs no lock. */
  void collect(Plan plan, Subject subject) {
    size = 0;
    locks = 0;
    plan.index.find(subject, matches);
    for (int i = 0; i < matches.size(); i++) {
      Guard guard = plan.guards.get(matches.getInt(i));
      if (!guard.spares(subject)) {
        if (size == claims.length) {
          claims = Arrays.copyOf(claims, size + 1);
          claims[size] = new Claim(guard);
        }
        Claim claim = claims[size++];
        claim.start(guard, subject);
        locks |= claim.locks;
      }
    }
  }

  int size() {
    return size;
  }

  Claim get(int index) {
    return claims[index];
  }

  /** The locks that a verdict needs while the plan is the one that was matched. */
  int locks() {
    return locks;
  }

  /** The locks that reach all of these limits' state under any later plan. */
  int locksAfterwards() {
    int all = locks;
    for (int i = 0; i < size; i++) {
      BucketSet buckets = claims[i].guard.buckets;
      if (buckets != null) {
        all |= buckets.everyLockFor(claims[i].key);
      }
    }
    return all;
  }

  boolean isRefused() {
    for (int i = 0; i < size; i++) {
      if (claims[i].objection != null && claims[i].guard.isEnforced()) {
        return true;
      }
    }
    return false;
  }

  long hangUpGraceNanos() {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, claims[i].hangUpGraceNanos());
    }
    return nanos;
  }

  boolean haveQuotas() {
    for (int i = 0; i < size; i++) {
      if (claims[i].quota != null) {
        return true;
      }
    }
    return false;
  }

  Map<String, String> quotaHeaders() {
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = 0; i < size; i++) {
      Quota quota = claims[i].quota;
      if (quota != null) {
        quota.addTo(headers);
      }
    }
    return headers;
  }

  /** The answer that the enforced limits' objections add up to. Needs no lock. */
  Refusal refusal() {
    List<Refusals.Raised> raised = new ArrayList<>(1);
    for (int i = 0; i < size; i++) {
      Claim claim = claims[i];
      if (claim.objection != null && claim.guard.isEnforced()) {
        raised.add(new Refusals.Raised(claim.guard.refusals, claim.objection));
      }
    }
    Refusals.Raised first = raised.get(0);
    return raised.size() == 1 ? first.by().answer(first.objection()) : Refusals.answerAll(raised);
  }
}
