package dev.penstock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Holds the engine against the contract's words, written out slowly in exact fractions. */
class BucketModelTest {
  /** Every period divides this many nanoseconds, so a balance is a whole number of these parts. */
  private static final BigInteger PARTS = BigInteger.valueOf(Duration.ofDays(1).toNanos());

  private static final long[] PERIOD_MILLIS = {3, 250, 1000, 60_000, 86_400_000};

  private record Terms(long limit, long perMillis, long burst) {
    static Terms any(Random random, long scale) {
      long limit = (1 + random.nextInt(20)) * scale;
      return new Terms(limit, PERIOD_MILLIS[random.nextInt(5)], (1 + random.nextInt(8)) * scale);
    }

    String yaml() {
      return "{limit: %d, per: %dms, burst: %d}".formatted(limit, perMillis, burst);
    }
  }

  private static final class Bucket {
    Terms terms;
    BigInteger balance;

    Bucket(Terms terms) {
      this.terms = terms;
      this.balance = parts(terms.burst());
    }

    void refill(long nanos) {
      BigInteger perNanos = BigInteger.valueOf(terms.perMillis() * 1_000_000);
      BigInteger gain = parts(terms.limit()).multiply(BigInteger.valueOf(nanos)).divide(perNanos);
      balance = balance.add(gain).min(parts(terms.burst()));
    }

    boolean isOpen() {
      return balance.compareTo(PARTS) >= 0;
    }

    void take(long tokens) {
      balance = balance.subtract(parts(tokens));
    }

    void change(Terms next) {
      BigInteger spent = parts(terms.burst()).subtract(balance);
      balance = parts(next.burst()).subtract(spent).max(balance.min(BigInteger.ZERO));
      terms = next;
    }

    private static BigInteger parts(long tokens) {
      return PARTS.multiply(BigInteger.valueOf(tokens));
    }
  }

  private static final class Limit {
    final Map<String, Bucket> keys = new HashMap<>();
    final Bucket total;
    Terms perKey;

    Limit(Random random, long scale) {
      perKey = Terms.any(random, scale);
      total = new Bucket(Terms.any(random, scale));
    }

    List<Bucket> bucketsOf(String key) {
      return List.of(keys.computeIfAbsent(key, _ -> new Bucket(perKey)), total);
    }

    void refill(long nanos) {
      keys.values().forEach(bucket -> bucket.refill(nanos));
      total.refill(nanos);
    }

    void change(Random random, long scale) {
      perKey = Terms.any(random, scale);
      keys.values().forEach(bucket -> bucket.change(perKey));
      total.change(Terms.any(random, scale));
    }

    String yaml(String kind) {
      return "name: %s, key: [{header: X-Tenant}], %s: {scope: Pod, perKey: %s, total: %s}"
          .formatted(kind, kind, perKey.yaml(), total.terms.yaml());
    }
  }

  @Property(seed = "20270102", tries = 150)
  void aRateAndABudgetDecideAsTheModelDoes(@ForAll long seed) {
    Random random = new Random(seed);
    long scale = random.nextBoolean() ? 1 : 1_000_000_000_007L;
    Limit rate = new Limit(random, 1);
    Limit budget = new Limit(random, scale);
    EngineFixture fixture = new EngineFixture(rate.yaml("rate"), budget.yaml("budget"));

    for (int step = 0; step < 400; step++) {
      if (random.nextInt(3) == 0) {
        long nanos = (long) Math.pow(10, 3 + random.nextDouble() * 8);
        fixture.clock.advance(Duration.ofNanos(nanos));
        rate.refill(nanos);
        budget.refill(nanos);
      }
      if (random.nextInt(40) == 0) {
        rate.change(random, 1);
        budget.change(random, scale);
        fixture.apply(rate.yaml("rate"), budget.yaml("budget"));
      }
      String key = "k" + random.nextInt(4);
      List<Bucket> all = new ArrayList<>(rate.bucketsOf(key));
      all.addAll(budget.bucketsOf(key));

      EngineFixture.Call call = fixture.send(EngineFixture.tenant(key));

      assertThat(call.admitted())
          .as("step %d", step)
          .isEqualTo(all.stream().allMatch(Bucket::isOpen));
      if (call.admitted()) {
        long bytes = random.nextInt(6) * scale;
        call.charges().responseBytes(bytes);
        call.finish();
        rate.bucketsOf(key).forEach(bucket -> bucket.take(1));
        budget.bucketsOf(key).forEach(bucket -> bucket.take(bytes));
      }
    }
  }

  @Property(seed = "20270102", tries = 50)
  void aDryRunCountsExactlyWhatEnforcingRefuses(@ForAll long seed) {
    Random random = new Random(seed);
    String other =
        "name: other, match: [{path: /b}], rate: {scope: Pod, total: {limit: 3, per: 1s}}";
    String limit =
        "name: api, key: [{header: X-Tenant, show: true}], rate: {scope: Pod, perKey: %s, total: %s, maxDelay: %dms}"
            .formatted(
                Terms.any(random, 1).yaml(), Terms.any(random, 1).yaml(), random.nextInt(2) * 200);
    EngineFixture enforced = new EngineFixture(limit);
    EngineFixture dry = new EngineFixture(limit + ", mode: DryRun", other);
    EngineFixture without = new EngineFixture(other);
    EngineFixture dryAlone = new EngineFixture(limit + ", mode: DryRun");

    for (int step = 0; step < 500; step++) {
      long millis = random.nextInt(100);
      Request request =
          EngineFixture.request(
              random.nextBoolean() ? "/a" : "/b", "x-tenant", "k" + random.nextInt(4));
      List.of(enforced, dry, without, dryAlone).forEach(fixture -> fixture.advance(millis));
      enforced.send(request);
      assertThat(dryAlone.send(request).admitted()).isTrue();
      assertThat(dry.send(request).state).isEqualTo(without.send(request).state);
    }

    assertThat(dryAlone.report("api").wouldRefuse()).isEqualTo(enforced.report("api").refused());
    assertThat(dryAlone.report("api").violations()).isEqualTo(enforced.report("api").violations());
    assertThat(dryAlone.report("api").refused()).isZero();
  }
}
