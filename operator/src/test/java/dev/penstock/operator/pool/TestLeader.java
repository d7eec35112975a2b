package dev.penstock.operator.pool;

import dev.penstock.engine.pool.PauseChange;
import dev.penstock.engine.pool.PoolAnswer;
import dev.penstock.engine.pool.PoolCall;
import dev.penstock.engine.pool.PoolWire;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.operator.memory.SharedQuota;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * One replica's pools on the calling thread. Its clock is its own, so it stands still by itself.
 */
final class TestLeader implements PoolListener {
  static {
    // These tests make the ledger fail thousands of times.
    System.setProperty("org.slf4j.simpleLogger.log.dev.penstock.operator.pool", "off");
  }

  static final String NAMESPACE = "museum";
  static final LimitId POOL = new LimitId("pipeline", "originals");
  static final Map<String, String> LABELS = Map.of("app", "ingest");
  static final List<Policy> POLICIES =
      List.of(
          ((Reading.Valid)
                  PolicyReader.read(
                          "test",
                          """
                          apiVersion: penstock.dev/v1alpha1
                          kind: ThrottlePolicy
                          metadata: {name: pipeline}
                          spec:
                            selector: {matchLabels: {app: ingest}}
                            limits: [{name: originals, pool: {maxItems: 6, maxSize: 100}}]
                          """)
                      .get(0))
              .policy());

  final SimulatedClock clock = new SimulatedClock(Instant.parse("2027-01-02T00:00:00Z"));
  final SimpleMeterRegistry registry = new SimpleMeterRegistry();
  final List<String> events = new ArrayList<>();
  final SharedQuota holdMemory = new SharedQuota(1 << 20);
  final SharedQuota waitingMemory = new SharedQuota(2 * ClusterPools.BYTES_PER_WAITING_CALL);
  final ClusterPools pools;
  boolean believesItLeads = true;

  TestLeader(UnreliableApi api) {
    pools =
        new ClusterPools(
            name ->
                new ClusterStorage(
                    api, clock, Runnable::run, () -> believesItLeads, holdMemory, name),
            clock,
            Runnable::run,
            waitingMemory,
            registry,
            this);
  }

  @Override
  public void changed(String namespace, boolean pauses) {}

  @Override
  public void pausedOrResumed(String namespace, PauseChange change) {
    events.add(change.message());
  }

  static TestLeader leading(UnreliableApi api) {
    var leader = new TestLeader(api);
    leader.pools.setPolicies(NAMESPACE, POLICIES);
    return leader;
  }

  CompletableFuture<HttpReply> send(Map<String, String> labels, PoolCall call, Instant arriveBy) {
    byte[] body = new PoolWire.CallMessage(call, arriveBy).encode();
    return pools
        .handle(NAMESPACE, labels, new HttpCall("POST", PoolWire.PATH, null, null, body))
        .toCompletableFuture();
  }

  PoolAnswer call(Map<String, String> labels, PoolCall call) {
    return PoolWire.AnswerMessage.decode(send(labels, call, clock.instant()).join().body())
        .answer();
  }

  PoolAnswer put(String id, long size) {
    return call(LABELS, new PoolCall.Put(POOL, id, size, null, false, Duration.ZERO));
  }

  PoolAnswer delete(String id) {
    return call(LABELS, new PoolCall.Delete(POOL, id));
  }

  PoolAnswer usage() {
    return call(LABELS, new PoolCall.Get(POOL, Duration.ZERO));
  }

  void retry() {
    clock.advance(Duration.ofSeconds(1));
  }
}
