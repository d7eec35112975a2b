package dev.penstock.bench.decision;

import dev.penstock.bench.decision.Implementation.Call;
import dev.penstock.bench.decision.Implementation.Limiter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One {@link Job}, for a key that is drawn at random from 10,000. */
@State(Scope.Benchmark)
public class Jobs {
  private static final int KEYS = 10_000;

  @Param public Job job = Job.SLOT;

  @Param({"false", "true"})
  public boolean byHand;

  private Limiter limiter = call -> false;

  @Setup
  public void start() throws Exception {
    limiter = job.start(byHand);
    Call call = new Call();
    for (int key = 0; key < KEYS; key++) {
      limiter.admit(call.of(key));
    }
  }

  @Benchmark
  public void run(Decision.Caller caller) throws Exception {
    if (!limiter.admit(caller.call.of(caller.random.nextInt(KEYS)))) {
      throw new IllegalStateException(job + " went wrong");
    }
  }
}
