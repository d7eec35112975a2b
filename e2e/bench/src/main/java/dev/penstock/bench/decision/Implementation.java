package dev.penstock.bench.decision;

import com.alibaba.csp.sentinel.EntryType;
import com.alibaba.csp.sentinel.SphU;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.block.flow.param.ParamFlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.param.ParamFlowRuleManager;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.bench.harness.Enforcer;
import dev.penstock.embedded.Penstock;
import dev.penstock.embedded.Permit;
import dev.penstock.engine.Request;
import dev.penstock.policy.address.IpAddress;
import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.Bucket;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.RateLimiterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A limiter, set up as its own manual suggests, with a billion tokens a day for each key: every
 * request is admitted, and no key's state may be forgotten.
 */
public enum Implementation {
  PENSTOCK("Penstock") {
    @Override
    Limiter start(boolean keyed) throws IOException {
      String limit =
          keyed
              ? "key: [{header: X-Tenant}], maxKeys: 2M, rate: {scope: Pod, perKey: %s}"
              : "rate: {scope: Pod, total: %s}";
      return admitting(penstock(limit.formatted(BUCKET)));
    }
  },

  BUCKET4J("bucket4j with Caffeine") {
    @Override
    Limiter start(boolean keyed) {
      LoadingCache<String, Bucket> buckets = bucketsOf(TOKENS);
      Bucket only = buckets.get("");
      return keyed ? call -> buckets.get(call.tenant).tryConsume(1) : call -> only.tryConsume(1);
    }
  },

  /** Its registry never forgets a key, so it does less than the others. */
  RESILIENCE4J("Resilience4j") {
    @Override
    Limiter start(boolean keyed) {
      RateLimiterRegistry limiters =
          RateLimiterRegistry.of(
              RateLimiterConfig.custom()
                  .limitForPeriod(TOKENS)
                  .limitRefreshPeriod(DAY)
                  .timeoutDuration(Duration.ZERO)
                  .build());
      RateLimiter only = limiters.rateLimiter("");
      return keyed
          ? call -> limiters.rateLimiter(call.tenant).acquirePermission()
          : call -> only.acquirePermission();
    }
  },

  /** It keeps 200,000 keys at most, and gives any other a full bucket. */
  SENTINEL("Sentinel") {
    @Override
    Limiter start(boolean keyed) {
      if (keyed) {
        ParamFlowRuleManager.loadRules(
            List.of(
                new ParamFlowRule("api")
                    .setParamIdx(0)
                    .setCount(TOKENS)
                    .setDurationInSec(DAY.toSeconds())));
      } else {
        FlowRuleManager.loadRules(List.of(new FlowRule("api").setCount(TOKENS)));
      }
      return call -> {
        SphU.entry("api", EntryType.IN, 1, call.tenant).exit(1, call.tenant);
        return true;
      };
    }
  },

  /** The cost of the benchmark itself, which every other figure includes. */
  NOTHING("the key's string alone") {
    @Override
    Limiter start(boolean keyed) {
      return call -> !call.tenant.isEmpty();
    }
  },

  /** The least that an exact limiter can cost, before it finds or changes any bucket. */
  CLOCK("the key's string and the clock") {
    @Override
    Limiter start(boolean keyed) {
      return call -> System.nanoTime() != call.tenant.length();
    }
  };

  public static final int TOKENS = 1_000_000_000;
  static final String BUCKET = "{limit: 1, per: 1d, burst: " + TOKENS + "}";
  private static final Duration DAY = Duration.ofDays(1);

  final String title;

  Implementation(String title) {
    this.title = title;
  }

  abstract Limiter start(boolean keyed) throws IOException;

  /** With one limit, given as the inside of a YAML flow mapping. */
  static Penstock penstock(String limit) throws IOException {
    Path policy = Files.createTempFile("penstock-bench", ".yaml");
    policy.toFile().deleteOnExit();
    Files.writeString(policy, Enforcer.yaml(List.of("{name: api, " + limit + "}")));
    return Penstock.fromFile(policy);
  }

  static Limiter admitting(Penstock penstock) {
    return call -> {
      try (Permit permit = penstock.admit(call)) {
        return permit != null;
      }
    };
  }

  public static LoadingCache<String, Bucket> bucketsOf(int tokens) {
    Bandwidth limit = Bandwidth.builder().capacity(tokens).refillGreedy(1, DAY).build();
    return Caffeine.newBuilder()
        .maximumSize(2_000_000)
        .build(key -> Bucket.builder().addLimit(limit).build());
  }

  interface Limiter {
    boolean admit(Call call) throws Exception;
  }

  /** One thread's request. Its tenant is a new string each time, as when a header is parsed. */
  static final class Call implements Request {
    private final char[] name = "tenant-0000000".toCharArray();
    String tenant = "nobody";

    Call of(int number) {
      for (int at = name.length - 1, rest = number; name[at] != '-'; at--, rest /= 10) {
        name[at] = (char) ('0' + rest % 10);
      }
      tenant = new String(name);
      return this;
    }

    @Override
    public String method() {
      return "GET";
    }

    @Override
    public String target() {
      return "/api/orders";
    }

    @Override
    public @Nullable String host() {
      return null;
    }

    @Override
    public @Nullable IpAddress peer() {
      return null;
    }

    @Override
    public @Nullable String header(String lowerCaseName, int index) {
      return index == 0 && lowerCaseName.equals("x-tenant") ? tenant : null;
    }
  }
}
