package dev.penstock.engine.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.engine.pool.PoolAnswer.Usage;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A ledger on the calling thread, with simulated time and storage in memory. */
final class LedgerFixture implements LedgerStorage, Ledger.Listener {
  static final Instant START = Instant.parse("2027-01-02T00:00:00Z");
  static final Duration NO_WAIT = Duration.ZERO;

  final SimulatedClock clock = new SimulatedClock(START);
  final Map<HoldId, Hold> stored = new HashMap<>();
  final List<PauseChange> pauses = new ArrayList<>();
  Set<LimitId> storedPaused = Set.of();
  Map<LimitId, PoolState> states = Map.of();
  Runnable duringCommit = () -> {};
  boolean broken;
  int commits;
  Ledger ledger;

  private List<Policy> policies = List.of();
  private Changes outside = Changes.NONE;
  private Runnable onOutsideChange;

  LedgerFixture(Policy policy) {
    restart();
    apply(policy);
  }

  /** Each argument is one limit, as the inside of a YAML flow mapping. */
  static LedgerFixture of(String... limits) {
    return new LedgerFixture(policy("", limits));
  }

  static Policy policy(String specFields, String... limits) {
    return read(
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: pipeline}
        spec: {%s selector: {}, limits: [{%s}]}
        """
            .formatted(specFields, String.join("}, {", limits)));
  }

  static Policy read(String yaml) {
    Reading reading = PolicyReader.read("test", yaml).get(0);
    assertThat(reading).isInstanceOf(Reading.Valid.class);
    return ((Reading.Valid) reading).policy();
  }

  static LimitId pool(String name) {
    return new LimitId("pipeline", name);
  }

  /** The HTTP status that stands for an answer. */
  static int status(CompletableFuture<PoolAnswer> call) {
    assertThat(call).isDone();
    PoolAnswer answer = call.join();
    if (answer instanceof Refused refused) {
      return Map.of(Cause.NEVER_FITS, 422, Cause.UNKNOWN_POOL, 404)
          .getOrDefault(refused.cause(), 503);
    }
    if (answer instanceof PoolAnswer.Held held) {
      return held.created() ? 201 : 200;
    }
    return answer instanceof Usage ? 200 : 204;
  }

  void apply(Policy... all) {
    policies = List.of(all);
    ledger.apply(policies);
  }

  void restart() {
    if (ledger != null) {
      ledger.close().join();
    }
    ledger = new Ledger(this, clock, Runnable::run, this);
    ledger.apply(policies);
  }

  CompletableFuture<PoolAnswer> ask(String pool, String id, long size, Duration maxWait) {
    return ledger.call(new PoolCall.Put(pool(pool), id, size, null, false, maxWait));
  }

  int put(String pool, String id, long size) {
    return status(ask(pool, id, size, NO_WAIT));
  }

  int put(String pool, String id, long size, Duration ttl) {
    return status(ledger.call(new PoolCall.Put(pool(pool), id, size, ttl, false, NO_WAIT)));
  }

  int force(String pool, String id, long size) {
    return status(ledger.call(new PoolCall.Put(pool(pool), id, size, null, true, NO_WAIT)));
  }

  /** Puts the holds "0", "1" and so on. */
  void fill(String pool, int items, long sizeOfEach) {
    for (int i = 0; i < items; i++) {
      assertThat(put(pool, Integer.toString(i), sizeOfEach)).isEqualTo(201);
    }
  }

  int delete(String pool, String id) {
    return status(ledger.call(new PoolCall.Delete(pool(pool), id)));
  }

  Usage usage(String pool) {
    return (Usage) ledger.call(new PoolCall.Get(pool(pool), NO_WAIT)).join();
  }

  void removeFromOutside(String pool, String id) {
    var hold = new HoldId(pool(pool), id);
    stored.remove(hold);
    outside = new Changes(List.of(), List.of(hold));
    onOutsideChange.run();
  }

  @Override
  public Contents open(Runnable onOutsideChange) throws IOException {
    failIfBroken();
    this.onOutsideChange = onOutsideChange;
    return new Contents(List.copyOf(stored.values()), storedPaused);
  }

  @Override
  public void commit(Changes changes, Set<LimitId> paused) throws IOException {
    duringCommit.run();
    failIfBroken();
    changes.removed().forEach(stored::remove);
    changes.written().forEach(hold -> stored.put(hold.id(), hold));
    storedPaused = paused;
    commits++;
  }

  private void failIfBroken() throws IOException {
    if (broken) {
      throw new IOException("the disk is full.");
    }
  }

  @Override
  public Changes outsideChanges() {
    Changes news = outside;
    outside = Changes.NONE;
    return news;
  }

  @Override
  public void close() {}

  @Override
  public void changed(Map<LimitId, PoolState> latest) {
    pauses.addAll(PauseChange.between(states, latest));
    states = latest;
  }

  @Override
  public void failed(Exception cause) {
    assertThat(cause).isInstanceOf(IOException.class);
  }
}
