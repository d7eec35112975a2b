package dev.penstock.bench.decision;

import dev.penstock.bench.decision.Implementation.Call;
import dev.penstock.bench.decision.Implementation.Limiter;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One admitted request, of a key that is drawn at random from those that the limiter knows. */
@State(Scope.Benchmark)
public class Decision {
  @Param public Implementation implementation = Implementation.PENSTOCK;

  /** 0 stands for one bucket with no key. */
  @Param({"0", "1", "10000", "1000000"})
  public int keys;

  private Limiter limiter = call -> false;

  @State(Scope.Thread)
  public static class Caller {
    final SplittableRandom random = new SplittableRandom();
    final Call call = new Call();
  }

  @Setup
  public void start() throws Exception {
    limiter = filled(implementation, keys);
    System.gc();
  }

  @Benchmark
  public void admit(Caller caller) throws Exception {
    Call call = keys == 0 ? caller.call : caller.call.of(caller.random.nextInt(keys));
    if (!limiter.admit(call)) {
      throw new IllegalStateException(implementation + " refused a request");
    }
  }

  static Limiter filled(Implementation implementation, int keys) throws Exception {
    Limiter limiter = implementation.start(keys > 0);
    Call call = new Call();
    for (int key = 0; key < keys; key++) {
      limiter.admit(call.of(key));
    }
    return limiter;
  }
}
