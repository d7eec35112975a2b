package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.penstock.engine.stats.Outcome;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsTest {
  private static final String KEY = "key: [{header: X-Tenant}]";

  private static int sumOver(int threads, IntUnaryOperator work) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      List<Callable<Integer>> tasks =
          IntStream.range(0, threads)
              .<Callable<Integer>>mapToObj(i -> () -> work.applyAsInt(i))
              .toList();
      int sum = 0;
      for (Future<Integer> result : pool.invokeAll(tasks)) {
        sum += result.get();
      }
      return sum;
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void racingThreadsAndEditsAdmitExactlyTheBurst() throws Exception {
    String keyed = "name: a, " + KEY + ", rate: {scope: Pod, perKey: {limit: 5, per: 1h}%s}";
    String closed =
        "name: b, match: [{path: /closed}], rate: {scope: Pod, total: {limit: 0, per: 1s}}";
    EngineFixture fixture = new EngineFixture(keyed.formatted(""), closed);

    int admitted =
        sumOver(
            8,
            thread -> {
              int count = 0;
              for (int key = 0; key < 3000; key++) {
                count += fixture.admitted(1, request("/closed", "x-tenant", "k" + key));
                count += fixture.admitted(2, tenant("k" + key));
                if (thread == 0 && key % 100 == 0) {
                  fixture.apply(
                      keyed.formatted(key % 200 == 0 ? ", total: {limit: 1M, per: 1s}" : ""),
                      closed);
                }
              }
              return count;
            });

    assertThat(admitted).isEqualTo(3000 * 5);
  }

  @Test
  void hangUpsTimeoutsAndEditsNeverPassALimitAndLeaveNothingInFlight() throws Exception {
    EngineFixture fixture = new EngineFixture(limits(new Random(0)));
    AtomicInteger running = new AtomicInteger();
    AtomicInteger runningOfOneKey = new AtomicInteger();

    int admitted =
        sumOver(
            4, thread -> churn(fixture, new Random(thread), thread == 0, running, runningOfOneKey));
    fixture.advance(3_600_000);

    assertThat(admitted).isPositive();
    assertThat(fixture.engine.stats())
        .allSatisfy(stats -> assertThat(stats.inFlight() + stats.queued()).isZero());
    assertThat(fixture.stats("all").count(Outcome.DELAYED)).isPositive();
    assertThat(fixture.stats("all").count(Outcome.REFUSED)).isPositive();
  }

  private static String[] limits(Random random) {
    return new String[] {
      "name: all, %s, concurrency: {total: {limit: %d}, perKey: {limit: %d}, queue: {size: %d, timeout: 50ms}, priority: {high: [{path: /a}]}}"
          .formatted(KEY, 2 + random.nextInt(5), 1 + random.nextInt(3), random.nextInt(12)),
      "name: some, mode: %s, match: [{path: /b}], key: [{query: u}], concurrency: {total: {limit: 2}, perKey: {limit: 1}}"
          .formatted(List.of("Enforce", "DryRun", "Disabled").get(random.nextInt(3))),
      "name: rate, %s, rate: {scope: Pod, perKey: {limit: 900, per: 1s, burst: 5}, maxDelay: 5ms}"
          .formatted(KEY),
      "name: work, %s, budget: {scope: Pod, total: {limit: 1M, per: 1s}}".formatted(KEY)
    };
  }

  /** Works eight tickets at random. One thread also moves the clock and edits the policy. */
  private static int churn(
      EngineFixture fixture,
      Random random,
      boolean leads,
      AtomicInteger running,
      AtomicInteger runningOfOneKey) {
    List<Ticket> tickets = new ArrayList<>();
    IntStream.range(0, 8).forEach(i -> tickets.add(fixture.engine.newTicket(() -> {})));
    Ticket.State[] states = new Ticket.State[8];
    int[] tenants = new int[8];
    int admitted = 0;
    for (int step = 0; step < 60_000 + 8; step++) {
      boolean last = step >= 60_000;
      int i = last ? step - 60_000 : random.nextInt(8);
      Ticket ticket = tickets.get(i);
      if (states[i] == Ticket.State.ADMITTED) {
        running.decrementAndGet();
        runningOfOneKey.addAndGet(tenants[i] == 0 ? -1 : 0);
        ticket.finish(List.of(Ticket.Ending.values()).get(random.nextInt(3)));
        states[i] = Ticket.State.IDLE;
      } else if (last || (states[i] == Ticket.State.WAITING && random.nextInt(20) == 0)) {
        ticket.finish(Ticket.Ending.NEVER_SERVED);
        states[i] = Ticket.State.IDLE;
      } else if (states[i] == Ticket.State.WAITING) {
        states[i] = ticket.poll();
      } else {
        tenants[i] = random.nextInt(4);
        String target = List.of("/a", "/b?u=1", "/b?u=2", "/c").get(random.nextInt(4));
        states[i] = ticket.admit(request(target, "x-tenant", "t" + tenants[i]));
      }
      if (states[i] == Ticket.State.ADMITTED) {
        admitted++;
        assertThat(running.incrementAndGet()).isLessThanOrEqualTo(6);
        assertThat(runningOfOneKey.addAndGet(tenants[i] == 0 ? 1 : 0)).isLessThanOrEqualTo(3);
      }
      if (leads) {
        fixture.advance(random.nextInt(2));
      }
      if (leads && step % 200 == 0) {
        fixture.apply(limits(random));
      }
    }
    return admitted;
  }

  @Test
  void admittingAllocatesNothing() {
    EngineFixture fixture =
        new EngineFixture(
            "name: rate, match: [{path: '/t/{table}/*'}], key: [{pathParam: table}, {query: u}, {clientIP: true}], rate: {scope: Pod, perKey: {limit: 1M, per: 1s}, total: {limit: 1M, per: 1s}}",
            "name: work, "
                + KEY
                + ", budget: {scope: Pod, perKey: {limit: 1G, per: 1s}, overrides: [{keys: [x], limit: 1}]}",
            "name: slots, " + KEY + ", concurrency: {total: {limit: 5}}",
            "name: dry, mode: DryRun, key: [{cookie: sid}], concurrency: {perKey: {limit: 5}}");
    Request request = request("/t/orders/rows/?u=ann", "x-tenant", "acme", "cookie", "a=1; sid=7");
    Ticket ticket = fixture.engine.newTicket(() -> {});
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    long least = Long.MAX_VALUE;
    for (int round = 0; round < 5; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 1000; i++) {
        ticket.admit(request);
        ticket.charges().responseBytes(100);
        ticket.finish(Ticket.Ending.SERVED);
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }

    assertThat(fixture.stats("rate").count(Outcome.ADMITTED)).isEqualTo(5000);
    assertThat(least).isZero();
  }
}
