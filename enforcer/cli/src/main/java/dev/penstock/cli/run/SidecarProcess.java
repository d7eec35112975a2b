package dev.penstock.cli.run;

import dev.penstock.cli.common.CommandException;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.sidecar.Sidecar;
import dev.penstock.sidecar.net.SocketAddresses;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.stream.Collectors;

/** A sidecar as the whole of a process: it runs until SIGTERM, drains, reports and exits. */
public final class SidecarProcess {
  private SidecarProcess() {}

  /** Runs until the process ends. Throws {@link CommandException} if the sidecar cannot start. */
  public static int run(SidecarOptions options) {
    logOneLineEach();
    limitBuffers();
    Duration drainTimeout;
    Sidecar sidecar;
    try {
      drainTimeout = options.drainTimeout();
      sidecar = Sidecar.start(options.settings());
    } catch (IllegalArgumentException | StartException e) {
      throw new CommandException(String.valueOf(e.getMessage()));
    }
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> stop(sidecar, drainTimeout), "penstock-stop"));
    System.getLogger(SidecarProcess.class.getName()).log(Level.INFO, readyLine(sidecar));
    OldGenerationCollector.watch();
    return 0;
  }

  /**
   * The proxy's budget keeps buffers well below this, but cannot see how Netty's pool is
   * fragmented. Past it, a connection fails, where otherwise the kernel would kill the process.
   */
  private static void limitBuffers() {
    String halfOfHeap = Long.toString(Runtime.getRuntime().maxMemory() / 2);
    System.getProperties().putIfAbsent("io.netty.maxDirectMemory", halfOfHeap);
  }

  static void logOneLineEach() {
    System.getProperties()
        .putIfAbsent(
            "java.util.logging.SimpleFormatter.format", "%1$tFT%1$tT.%1$tL%1$tz %4$s %5$s%6$s%n");
  }

  static String readyLine(Sidecar sidecar) {
    return sidecar.proxyAddresses().stream()
            .map(address -> " listen=" + SocketAddresses.format(address))
            .collect(Collectors.joining("", "Ready", ""))
        + " admin="
        + SocketAddresses.format(sidecar.adminAddress())
        + " api="
        + SocketAddresses.format(sidecar.apiAddress());
  }

  private static void stop(Sidecar sidecar, Duration drainTimeout) {
    if (!sidecar.drain(drainTimeout)) {
      // The log has a shutdown hook of its own, and is closed by now.
      System.err.println("Breaking off the requests that outlasted --drain-timeout");
    }
    sidecar.close();
    // The JVM would exit with 143, which supervisors take for a failure.
    Runtime.getRuntime().halt(0);
  }
}
