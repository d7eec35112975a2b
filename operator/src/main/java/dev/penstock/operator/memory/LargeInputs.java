package dev.penstock.operator.memory;

import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Parses large inputs one at a time, so that the memory for parsing does not multiply. It takes a
 * platform thread, because a long parse would keep other virtual threads off its carrier.
 */
public final class LargeInputs {
  public static final int LARGER_THAN = 32 << 10;

  public static final Executor WORKER =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().name("large-inputs").daemon().factory());

  private static final Object REGEXES = new Object();

  private LargeInputs() {}

  /** A few KiB of regexes can compile to 10 MiB, so small policies with any take turns too. */
  public static List<Reading> readPolicy(String source, String json) {
    if (json.length() > LARGER_THAN || !json.contains("\"regex\"")) {
      return PolicyReader.read(source, json);
    }
    synchronized (REGEXES) {
      return PolicyReader.read(source, json);
    }
  }

  /** Must not be called on {@link #WORKER}. */
  @SuppressWarnings("ThreadPriorityCheck") // A virtual thread that yields does unmount.
  public static <T> T parse(int length, Supplier<T> parser) {
    if (length > LARGER_THAN) {
      return CompletableFuture.supplyAsync(parser, WORKER).join();
    }
    // Thousands of small inputs in a row would hold the carrier too.
    Thread.yield();
    return parser.get();
  }
}
