package dev.penstock.runtime.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.bucket.Store;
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
final class Trades {
  /** The 1 is the version of the keys and of what they hold. */
  private static final String PREFIX = "penstock:1:";

  /** Sent whole each time, so that a store that restarts or fails over needs no preparation. */
  private static final String SCRIPT = script();

  private final String namespace;

  Trades(String namespace) {
    this.namespace = namespace;
  }

  Request call(Store.Trade trade) {
    return Request.cmd(Command.EVAL)
        .arg(SCRIPT)
        .arg(1)
        .arg(keyOf(trade))
        .arg(trade.shape().limit())
        .arg(trade.shape().perNanos())
        .arg(trade.shape().burst())
        .arg(trade.owed())
        .arg(trade.wanted())
        .arg(trade.maxDebtNanos())
        .arg(trade.leastNanosUntilFull());
  }

  static Store.Grant grantOf(Response answer) {
    return new Store.Grant(answer.get(0).toLong(), answer.get(1).toLong() * 1000);
  }

  private String keyOf(Store.Trade trade) {
    return PREFIX
        + String.join(
            ":",
            namespace,
            trade.limit().policy(),
            trade.limit().limit(),
            HexFormat.of().toHexDigits(KeyHash.bitsOf(trade.bucket())));
  }

  private static String script() {
    try (InputStream in = Objects.requireNonNull(Trades.class.getResourceAsStream("trade.lua"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
