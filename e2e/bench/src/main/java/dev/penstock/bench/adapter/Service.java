package dev.penstock.bench.adapter;

import dev.penstock.embedded.Penstock;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/** The process that {@link AdapterCost} measures. It serves until it is killed. */
public final class Service {
  enum Limits {
    PENSTOCK("Penstock"),
    BY_HAND("by hand"),
    NONE("no limits");

    final String title;

    Limits(String title) {
      this.title = title;
    }
  }

  private Service() {}

  /** Takes a framework, its limits, a policy file and a port. */
  public static void main(String[] args) throws Exception {
    Limits limits = Limits.valueOf(args[1]);
    Framework.valueOf(args[0])
        .serve(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[3])),
            limits == Limits.PENSTOCK ? Penstock.fromFile(Path.of(args[2])) : null,
            limits == Limits.BY_HAND ? new ByHand() : null);
    Thread.currentThread().join();
  }
}
