package dev.penstock.embedded;

import dev.penstock.engine.Engine;
import dev.penstock.engine.time.SimulatedClock;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.time.Instant;
import java.util.List;
import org.jetbrains.lincheck.datastructures.BooleanGen;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.StressOptions;
import org.junit.jupiter.api.Test;

/**
 * Lincheck looks for an interleaving whose answers no order of the same calls on a few plain
 * counters gives: a lost token, a slot freed twice, or one request too many.
 */
class LinearizabilityTest {
  private static final List<Policy> POLICIES =
      PolicyReader.read(
              "shop.yaml",
              """
              apiVersion: penstock.dev/v1alpha1
              kind: ThrottlePolicy
              metadata: {name: shop}
              spec:
                selector: {}
                limits:
                - name: rate
                  key: [{header: Key}]
                  rate: {scope: Pod, perKey: {limit: 3, per: 1s}, total: {limit: 5, per: 1s}}
                - name: slots
                  match: [{path: /slot}]
                  concurrency: {total: {limit: 2}, queue: {size: 0}}
                - name: rows
                  match: [{path: /slot}]
                  budget:
                    scope: Pod
                    whenSpent: Interrupt
                    cost: {reported: {rows: 1}}
                    freePerRequest: {limit: 0, per: 1s}
                    total: {limit: 2, per: 1s}
              """)
          .stream()
          .map(reading -> ((Reading.Valid) reading).policy())
          .toList();

  @Test
  void permitsBehaveLikeCountersUnderOneLock() {
    new StressOptions()
        .threads(2)
        .actorsPerThread(4)
        .actorsBefore(0)
        .actorsAfter(4)
        .iterations(Integer.getInteger("lincheck.scenarios", 8))
        .invocationsPerIteration(100)
        .sequentialSpecification(Counters.class)
        .check(Real.class);
  }

  /** Starts with both slots taken, one by each key. */
  @Param(name = "key", gen = IntGen.class, conf = "0:1")
  public static final class Real {
    private final PermitIssuer issuer;
    private final Permit[] permits = new Permit[2];

    public Real() throws InterruptedException {
      SimulatedClock clock = new SimulatedClock(Instant.EPOCH);
      Engine engine = new Engine(clock);
      engine.apply(POLICIES);
      issuer = new PermitIssuer(engine, Runnable::run);
      for (int key = 0; key < permits.length; key++) {
        permits[key] = issuer.admit(work(key, true));
      }
    }

    @Operation
    public boolean admit(
        @Param(name = "key") int key, @Param(gen = BooleanGen.class) boolean needsSlot)
        throws InterruptedException {
      try {
        return issuer.admit(work(key, needsSlot)) != null;
      } catch (RefusedException e) {
        return false;
      }
    }

    @Operation
    public void close(@Param(name = "key") int key) {
      permits[key].close();
    }

    @Operation
    public boolean charge(@Param(name = "key") int key) {
      try {
        permits[key].charge("rows", 1);
        return true;
      } catch (RefusedException e) {
        return false;
      }
    }

    private static Work work(int key, boolean needsSlot) {
      return Work.of("GET", needsSlot ? "/slot" : "/").with("Key", key == 0 ? "a" : "b");
    }
  }

  public static final class Counters {
    private final int[] tokens = {2, 2};
    private final boolean[] closed = new boolean[2];
    private int totalTokens = 3;
    private int freeSlots;
    private int rows = 2;

    public boolean admit(int key, boolean needsSlot) {
      if (tokens[key] == 0 || totalTokens == 0 || (needsSlot && freeSlots == 0)) {
        return false;
      }
      tokens[key]--;
      totalTokens--;
      freeSlots -= needsSlot ? 1 : 0;
      return true;
    }

    public void close(int key) {
      freeSlots += closed[key] ? 0 : 1;
      closed[key] = true;
    }

    public boolean charge(int key) {
      return --rows >= 0 || closed[key];
    }
  }
}
