package dev.penstock.engine.admission;

import dev.penstock.engine.bucket.LimitBuckets;
import dev.penstock.engine.key.Key;
import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.CompiledPolicies;
import dev.penstock.engine.limit.Denial;
import dev.penstock.engine.limit.RateLimitHeader;
import dev.penstock.engine.match.ParsedRequest;
import dev.penstock.policy.Policy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.IntArrayList;

/** The limits that apply to one request, in the policies' order. Reused with its ticket. */
public final class LimitChecks {
  /** A check, with its place in a queue or its charge under a budget. */
  private static final int CHECK_BYTES = 640;

  private final IntArrayList matches = new IntArrayList();
  private LimitCheck[] checks = {};
  private int size;
  private int locks;
  private boolean haveBudget;

  /** Matches the request and reads its keys. Needs no lock. */
  void collect(CompiledPolicies compiled, ParsedRequest parsed) {
    size = 0;
    locks = 0;
    haveBudget = false;
    compiled.index.find(parsed, matches);
    for (int i = 0; i < matches.size(); i++) {
      CompiledLimit limit = compiled.limits.get(matches.getInt(i));
      if (!limit.excludes(parsed)) {
        add(limit, parsed);
        haveBudget |= limit.budget != null;
      }
    }
  }

  private void add(CompiledLimit limit, ParsedRequest parsed) {
    int first = size;
    for (int keyIndex = 0, keyCount = 1; keyIndex < keyCount; keyIndex++) {
      if (size == checks.length) {
        checks = Arrays.copyOf(checks, size + 1);
        checks[size] = new LimitCheck(limit, new Key());
      }
      LimitCheck check = checks[size];
      keyCount = check.start(limit, parsed, keyIndex, checks[first]);
      // Several keys that each lack a part are all the same key.
      if (!hasKey(check.key, first)) {
        locks |= check.locks;
        size++;
      }
    }
  }

  private boolean hasKey(Key key, int from) {
    for (int i = from; i < size; i++) {
      if (checks[i].key.fingerprint() == key.fingerprint()) {
        return true;
      }
    }
    return false;
  }

  /** Enforced, a policy's limits would take nothing from a request that one of them refuses. */
  void endRefusedDryRuns() {
    for (int i = 0; i < size; i++) {
      if (checks[i].denial != null && !checks[i].wouldBeRefused) {
        endDryRunOf(checks[i].limit.policy);
      }
    }
  }

  void endDryRunOf(Policy policy) {
    for (int i = 0; i < size; i++) {
      checks[i].wouldBeRefused |= checks[i].isDryRunOf(policy);
    }
  }

  public int size() {
    return size;
  }

  /** Includes the checks that are left over from earlier requests. */
  long memoryBytes() {
    long bytes = 0;
    for (LimitCheck check : checks) {
      bytes += CHECK_BYTES + check.key.memoryBytes();
    }
    return bytes;
  }

  public boolean haveBudget() {
    return haveBudget;
  }

  public LimitCheck get(int index) {
    return checks[index];
  }

  /** The locks that a verdict needs while the policies are those that were matched. */
  int locks() {
    return locks;
  }

  /** The locks that reach all of these limits' state under any later policies. */
  int locksAfterwards() {
    int all = locks;
    for (int i = 0; i < size; i++) {
      LimitBuckets buckets = checks[i].limit.buckets;
      if (buckets != null) {
        all |= buckets.everyLockFor(checks[i].key);
      }
    }
    return all;
  }

  boolean isRefused() {
    for (int i = 0; i < size; i++) {
      if (checks[i].denial != null && checks[i].limit.isEnforced()) {
        return true;
      }
    }
    return false;
  }

  public long hangUpGraceNanos() {
    long nanos = 0;
    for (int i = 0; i < size; i++) {
      nanos = Math.max(nanos, checks[i].hangUpGraceNanos());
    }
    return nanos;
  }

  public boolean haveRateLimitHeaders() {
    for (int i = 0; i < size; i++) {
      if (checks[i].rateLimitHeader != null) {
        return true;
      }
    }
    return false;
  }

  public Map<String, String> rateLimitHeaders() {
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = 0; i < size; i++) {
      RateLimitHeader quota = checks[i].rateLimitHeader;
      if (quota != null) {
        quota.addTo(headers);
      }
    }
    return headers;
  }

  /** Needs no lock. */
  public List<Denial> enforcedDenials() {
    List<Denial> denials = new ArrayList<>(1);
    for (int i = 0; i < size; i++) {
      if (checks[i].denial != null && checks[i].limit.isEnforced()) {
        denials.add(checks[i].denial);
      }
    }
    return denials;
  }
}
