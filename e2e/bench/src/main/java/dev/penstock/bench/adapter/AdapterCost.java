package dev.penstock.bench.adapter;

import dev.penstock.bench.Enforcer;
import dev.penstock.bench.Lab;
import dev.penstock.bench.Server;
import dev.penstock.bench.proxy.Contenders;
import dev.penstock.bench.proxy.Load;
import dev.penstock.bench.proxy.Race;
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
  @Mixin final Race race = new Race();

  @Parameters(description = "Some of ${COMPLETION-CANDIDATES}. Default: all.")
  List<Framework> frameworks = List.of(Framework.values());

  @Override
  public Integer call() throws Exception {
    for (Framework framework : frameworks) {
      try (Lab lab = new Lab()) {
        Path policy = Enforcer.policy(lab, Contenders.limits(Contenders.Verdict.ADMIT_ALL));
        race.print(
            framework.title + ": a keyed rate and a concurrency limit",
            Race.entries(
                framework == Framework.GRPC
                    ? Load.grpc(lab)
                    : Load.admitted(lab, "/", 64, Load.tenants(1000)),
                start(lab, framework, Service.Limits.PENSTOCK, policy),
                start(lab, framework, Service.Limits.BY_HAND, policy),
                start(lab, framework, Service.Limits.NONE, policy)));
      }
    }
    return 0;
  }

  private static Server start(Lab lab, Framework framework, Service.Limits limits, Path policy)
      throws IOException, InterruptedException {
    int port = Ports.free();
    return lab.start(
        limits.title,
        Lab.Core.MEASURED,
        port,
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-Xmx256m",
        "-Djava.io.tmpdir=" + lab.folder(),
        "-cp",
        System.getProperty("java.class.path"),
        Service.class.getName(),
        framework.name(),
        limits.name(),
        policy.toString(),
        Integer.toString(port));
  }
}
