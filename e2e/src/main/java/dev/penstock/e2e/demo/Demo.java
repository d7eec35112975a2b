package dev.penstock.e2e.demo;

import dev.penstock.e2e.harness.ApiServer;
import dev.penstock.e2e.harness.Cluster;
import dev.penstock.e2e.harness.MockApiServer;
import dev.penstock.e2e.harness.RealApiServer;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Starts a cluster on this machine, and runs the {@link Walkthrough} in it. */
@Command(
    name = "penstock demo",
    description = "Runs all of Penstock on this machine, and checks what it shows.")
public final class Demo implements Callable<Integer> {
  @Option(names = "--keep", description = "Leave it running, and print its addresses.")
  private boolean keep;

  @Option(
      names = "--mock",
      description = "Use the embedded API server, even if a real one can run.")
  private boolean mock;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final PrintWriter out;

  public Demo(PrintWriter out) {
    this.out = out;
  }

  public static void main(String[] args) {
    System.setProperty("kubernetes.disable.autoConfig", "true");
    var out = new PrintWriter(System.out, true, Charset.defaultCharset());
    System.exit(new CommandLine(new Demo(out)).execute(args));
  }

  @Override
  public Integer call() throws InterruptedException {
    var transcript = new Transcript(out);
    try (var cluster = new Cluster(startApiServer(transcript))) {
      var walkthrough = new Walkthrough(cluster, transcript);
      try {
        walkthrough.run();
      } catch (RuntimeException e) {
        out.println(
            "\nThe demo failed: " + e.getMessage() + "\n" + cluster.logs(Walkthrough.NAMESPACE));
        return ExitCode.SOFTWARE;
      }
      if (keep) {
        walkthrough.printAddresses();
        new CountDownLatch(1).await();
      }
      return ExitCode.OK;
    }
  }

  private ApiServer startApiServer(Transcript transcript) {
    transcript.step("Start a cluster");
    if (!mock && RealApiServer.isAvailable()) {
      transcript.say("Starting etcd and a real kube-apiserver. The first run may download them.");
      try {
        return new RealApiServer();
      } catch (IllegalStateException e) {
        transcript.say("They did not start: " + e.getMessage());
      }
    }
    transcript.say(
        """
        Starting the embedded Fabric8 mock API server. For a real one, put micromamba on the PATH.
        The kubectl commands below are played by the demo, and pods follow a mounted ConfigMap.""");
    return new MockApiServer();
  }
}
