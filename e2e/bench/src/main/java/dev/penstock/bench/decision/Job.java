package dev.penstock.bench.decision;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.bench.decision.Implementation.Limiter;
import dev.penstock.embedded.Penstock;
import dev.penstock.embedded.Permit;
import dev.penstock.embedded.RefusedException;
import io.github.bucket4j.Bucket;
import java.io.IOException;
import java.util.concurrent.Semaphore;

/** What the library does beside a plain rate, and the same by hand with bucket4j and Caffeine. */
public enum Job {
  TWO_BUCKETS(
      "a rate for the key and one for all", "rate: {scope: Pod, perKey: %1$s, total: %1$s}") {
    @Override
    Limiter byHand() {
      LoadingCache<String, Bucket> buckets = Implementation.bucketsOf(Implementation.TOKENS);
      Bucket all = buckets.get("");
      return call -> buckets.get(call.tenant).tryConsume(1) && all.tryConsume(1);
    }
  },

  /** Semaphores have no fair queue, and keep no account of slot time. */
  SLOT("a slot, taken and freed", "concurrency: {total: {limit: 100}, perKey: {limit: 10}}") {
    @Override
    Limiter byHand() {
      LoadingCache<String, Semaphore> keys =
          Caffeine.newBuilder().maximumSize(100_000).build(key -> new Semaphore(10));
      Semaphore all = new Semaphore(100);
      return call -> {
        Semaphore own = keys.get(call.tenant);
        own.acquire();
        all.acquire();
        all.release();
        own.release();
        return true;
      };
    }
  },

  CHARGE(
      "a budget, charged once", "budget: {scope: Pod, cost: {reported: {rows: 1}}, perKey: %s}") {
    @Override
    Limiter through(Penstock penstock) {
      return call -> {
        try (Permit permit = penstock.admit(call)) {
          permit.charge("rows", 3);
          return true;
        }
      };
    }

    @Override
    Limiter byHand() {
      LoadingCache<String, Bucket> buckets = Implementation.bucketsOf(Implementation.TOKENS);
      return call -> {
        Bucket bucket = buckets.get(call.tenant);
        return bucket.getAvailableTokens() > 0 && bucket.consumeIgnoringRateLimits(3) == 0;
      };
    }
  },

  /** Only Penstock renders the answer, and ranks whom it refuses. */
  REFUSAL("a refusal", "rate: {scope: Pod, perKey: {limit: 1, per: 1d}}") {
    @Override
    Limiter through(Penstock penstock) {
      return call -> {
        try (Permit permit = penstock.admit(call)) {
          return permit == null;
        } catch (RefusedException e) {
          return true;
        }
      };
    }

    @Override
    Limiter byHand() {
      LoadingCache<String, Bucket> buckets = Implementation.bucketsOf(1);
      return call -> !buckets.get(call.tenant).tryConsumeAndReturnRemaining(1).isConsumed();
    }
  };

  final String title;
  private final String rule;

  Job(String title, String rule) {
    this.title = title;
    this.rule = rule;
  }

  /** Either limiter gives true if the job went as it should. */
  Limiter start(boolean byHand) throws IOException {
    return byHand
        ? byHand()
        : through(
            Implementation.penstock(
                "key: [{header: X-Tenant}], " + rule.formatted(Implementation.BUCKET)));
  }

  Limiter through(Penstock penstock) {
    return Implementation.admitting(penstock);
  }

  abstract Limiter byHand();
}
