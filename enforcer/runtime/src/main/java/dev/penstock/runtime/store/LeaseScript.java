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

/** Spells a trade as a call of the script that carries it out, and reads the answer. */
final class LeaseScript {
  /** The 1 is the version of the keys and of what they hold. */
  private static final String PREFIX = "penstock:1:";

  /** Sent whole each time, so that a store that restarts or fails over needs no preparation. */
  private static final String SCRIPT = script();

  private final String namespace;

  LeaseScript(String namespace) {
    this.namespace = namespace;
  }

  Request call(BucketStore.LeaseRequest trade) {
    return Request.cmd(Command.EVAL)
        .arg(SCRIPT)
        .arg(1)
        .arg(keyOf(trade))
        .arg(trade.refill().limit())
        .arg(trade.refill().perNanos())
        .arg(trade.refill().burst())
        .arg(trade.owed())
        .arg(trade.wanted())
        .arg(trade.maxDebtNanos())
        .arg(trade.leastNanosUntilFull());
  }

  static BucketStore.LeaseGrant grantOf(Response answer) {
    return new BucketStore.LeaseGrant(answer.get(0).toLong(), answer.get(1).toLong() * 1000);
  }

  private String keyOf(BucketStore.LeaseRequest trade) {
    return PREFIX
        + String.join(
            ":",
            namespace,
            trade.limit().policy(),
            trade.limit().limit(),
            HexFormat.of().toHexDigits(KeyHash.bitsOf(trade.bucket())));
  }

  private static String script() {
    try (InputStream in =
        Objects.requireNonNull(LeaseScript.class.getResourceAsStream("trade.lua"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
