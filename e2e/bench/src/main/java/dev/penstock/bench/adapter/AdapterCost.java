package dev.penstock.bench.adapter;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.bench.proxy.CpuComparison;
import dev.penstock.bench.proxy.Load;
import dev.penstock.bench.proxy.Proxies;
import dev.penstock.testkit.Ports;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "adapters",
    description =
        "CPU for a request in Tomcat, Vert.x Web and grpc-java, with the library and without.")
public final class AdapterCost implements Callable<Integer> {
  @Mixin final CpuComparison comparison = new CpuComparison();

  @Parameters(description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  List<Framework> frameworks = List.of(Framework.values());

  @Override
  public Integer call() throws Exception {
    for (Framework framework : frameworks) {
      try (Testbed testbed = new Testbed()) {
        Path policy = Enforcer.policy(testbed, Proxies.limits(Proxies.Verdict.ADMIT_ALL));
        comparison.print(
            framework.title + ": a keyed rate and a concurrency limit",
            CpuComparison.entries(
                framework == Framework.GRPC
                    ? Load.grpc(testbed)
                    : Load.admitted(testbed, "/", 64, Load.tenants(1000)),
                start(testbed, framework, Service.Limits.PENSTOCK, policy),
                start(testbed, framework, Service.Limits.BY_HAND, policy),
                start(testbed, framework, Service.Limits.NONE, policy)));
      }
    }
    return 0;
  }

  private static Server start(
      Testbed testbed, Framework framework, Service.Limits limits, Path policy)
      throws IOException, InterruptedException {
    int port = Ports.free();
    return testbed.start(
        limits.title,
        Testbed.Core.MEASURED,
        port,
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-Xmx256m",
        "--enable-native-access=ALL-UNNAMED",
        "-Djava.io.tmpdir=" + testbed.folder(),
        "-cp",
        System.getProperty("java.class.path"),
        Service.class.getName(),
        framework.name(),
        limits.name(),
        policy.toString(),
        Integer.toString(port));
  }
}
