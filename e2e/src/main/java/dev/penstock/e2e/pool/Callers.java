package dev.penstock.e2e.pool;

import static dev.penstock.e2e.pool.PoolClient.expect;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Services that put holds in one ledger side by side, and delete the oldest first. */
final class Callers {
  private final List<Integer> apiPorts;
  private final int count;
  private final Queue<String> stock = new ConcurrentLinkedQueue<>();

  Callers(List<Integer> apiPorts, int count) {
    this.apiPorts = apiPorts;
    this.count = count;
  }

  /** Puts or deletes holds until there are so many, and returns how many a second. */
  double settleAt(int holds) {
    Consumer<PoolClient> step = holds > stock.size() ? this::putNew : this::deleteOldest;
    var left = new AtomicInteger(Math.abs(holds - stock.size()));
    return rateOf(() -> left.getAndDecrement() > 0, step);
  }

  /** How many holds a second go in and out, at two calls each. */
  double flow(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    Consumer<PoolClient> enter = this::putNew;
    return rateOf(() -> System.nanoTime() - end < 0, enter.andThen(this::deleteOldest));
  }

  private void putNew(PoolClient pools) {
    String id = "asset-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    expect(201, pools.put("originals", id, 612_000_000));
    stock.add(id);
  }

  private void deleteOldest(PoolClient pools) {
    expect(204, pools.delete("originals", stock.remove()));
  }

  /** How many steps a second all callers take together, for as long as there are more. */
  private double rateOf(BooleanSupplier more, Consumer<PoolClient> step) {
    long start = System.nanoTime();
    List<CompletableFuture<Long>> running = new ArrayList<>();
    for (int caller = 0; caller < count; caller++) {
      int port = apiPorts.get(caller % apiPorts.size());
      running.add(
          CompletableFuture.supplyAsync(
              () -> repeat(port, more, step), Thread.ofPlatform()::start));
    }
    long steps = running.stream().mapToLong(CompletableFuture::join).sum();
    return (double) steps * 1e9 / (double) (System.nanoTime() - start);
  }

  private static long repeat(int port, BooleanSupplier more, Consumer<PoolClient> step) {
    try (var pools = new PoolClient(port)) {
      long steps = 0;
      for (; more.getAsBoolean(); steps++) {
        step.accept(pools);
      }
      return steps;
    }
  }
}
