package dev.penstock.runtime.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.bucket.BucketRefill;
import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.policy.KeyHash;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Objects;

/** Turns a lease request into a call of the store's script, and reads the answer. */
record LeaseScript(String namespace) {
  /** The 1 is the version of the keys and of what they hold. */
  private static final String PREFIX = "penstock:1:";

  /** Sent whole each time, so that a store that restarts or fails over needs no preparation. */
  private static final String SCRIPT = script("lease.lua");

  private static final String QUOTA_SCRIPT = script("quota.lua");

  /** A pod whose clock is behind must still find a quota's period that has just ended. */
  private static final Duration KEEP_AFTER_RESET = Duration.ofHours(1);

  Request call(BucketStore.LeaseRequest request) {
    BucketRefill refill = request.refill();
    if (refill.calendar() != null) {
      return eval(QUOTA_SCRIPT, request)
          .arg(refill.limit())
          .arg(request.owed())
          .arg(request.wanted())
          .arg(request.leastDeficit())
          .arg(KEEP_AFTER_RESET.plusNanos(refill.calendar().nanosUntilReset()).toMillis());
    }
    return eval(SCRIPT, request)
        .arg(refill.limit())
        .arg(refill.perNanos())
        .arg(refill.burst())
        .arg(request.owed())
        .arg(request.wanted())
        .arg(request.maxDebtNanos())
        .arg(request.leastDeficit())
        .arg(refill.largestBurst());
  }

  /** The script for token buckets counts in microseconds. */
  static BucketStore.LeaseGrant grantOf(BucketStore.LeaseRequest request, Response answer) {
    long scale = request.refill().calendar() == null ? 1000 : 1;
    return new BucketStore.LeaseGrant(answer.get(0).toLong(), answer.get(1).toLong() * scale);
  }

  private Request eval(String script, BucketStore.LeaseRequest request) {
    return Request.cmd(Command.EVAL).arg(script).arg(1).arg(keyOf(request));
  }

  private String keyOf(BucketStore.LeaseRequest request) {
    return PREFIX
        + String.join(
            ":",
            namespace,
            request.limit().policy(),
            request.limit().limit(),
            HexFormat.of().toHexDigits(KeyHash.bitsOf(request.bucket())));
  }

  private static String script(String file) {
    try (InputStream in = Objects.requireNonNull(LeaseScript.class.getResourceAsStream(file))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
