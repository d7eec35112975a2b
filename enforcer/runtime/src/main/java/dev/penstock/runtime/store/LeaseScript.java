package dev.penstock.runtime.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.bucket.BucketStore;
import dev.penstock.policy.KeyHash;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.Objects;

/** Turns a lease request into a call of the store's script, and reads the answer. */
record LeaseScript(String namespace) {
  /** The 1 is the version of the keys and of what they hold. */
  private static final String PREFIX = "penstock:1:";

  /** Sent whole each time, so that a store that restarts or fails over needs no preparation. */
  private static final String SCRIPT = script();

  Request call(BucketStore.LeaseRequest request) {
    return Request.cmd(Command.EVAL)
        .arg(SCRIPT)
        .arg(1)
        .arg(keyOf(request))
        .arg(request.refill().limit())
        .arg(request.refill().perNanos())
        .arg(request.refill().burst())
        .arg(request.owed())
        .arg(request.wanted())
        .arg(request.maxDebtNanos())
        .arg(request.leastNanosUntilFull());
  }

  static BucketStore.LeaseGrant grantOf(Response answer) {
    return new BucketStore.LeaseGrant(answer.get(0).toLong(), answer.get(1).toLong() * 1000);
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

  private static String script() {
    try (InputStream in =
        Objects.requireNonNull(LeaseScript.class.getResourceAsStream("lease.lua"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
