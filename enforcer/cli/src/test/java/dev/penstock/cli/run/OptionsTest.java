package dev.penstock.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.sidecar.Sidecar;
import dev.penstock.sidecar.SidecarSettings;
import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.sidecar.proxy.ProxyRoute;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

class OptionsTest {
  /** Only the ports and the working folder differ. */
  @Test
  void theCommandOfTheEnforcersPageServesAndLimits() throws IOException {
    HttpServer application = HttpServer.create(SocketAddresses.parse("127.0.0.1:0"), 0);
    application.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 7);
          exchange.getResponseBody().write(new byte[7]);
          exchange.close();
        });
    application.start();
    String call = Docs.blocks("reference/enforcer.md", "sh").get(0).strip();
    assertThat(call).startsWith("bin/penstock run ");
    String[] arguments =
        (call.replace("bin/penstock run ", "") + " --admin 127.0.0.1:0 --api 127.0.0.1:0")
            .replace("--policy ", "--policy " + Project.file("") + "/")
            .replace(":8080", ":0")
            .replace(":9000", ":" + application.getAddress().getPort())
            .split(" ", -1);
    SidecarOptions run = SidecarCommand.RUN.parse(List.of(arguments));

    assertThat(run.runSettings().limits()).isEqualTo(ProxyLimits.DEFAULTS);
    try (Sidecar sidecar = Sidecar.start(run.runSettings())) {
      assertThat(get(sidecar.proxyAddresses().get(0), "/tables/users/1")).hasSize(7);
      assertThat(get(sidecar.adminAddress(), "/metrics"))
          .contains("penstock_cost_total{limit=\"read-bytes\",policy=\"table-reads\"} 7");
    } finally {
      application.stop(0);
    }
  }

  @Test
  void theDocsListExactlyTheOptionsOfRun() {
    List<String> documented =
        Pattern.compile("(?m)^\\| `(--[a-z-]+)")
            .matcher(
                Project.read("docs/reference/enforcer.md")
                    + Project.read("docs/reference/proxy.md"))
            .results()
            .map(row -> row.group(1))
            .toList();

    assertThat(new SidecarCommandSpec(SidecarCommand.RUN).spec().options())
        .map(OptionSpec::longestName)
        .filteredOn(name -> !name.equals("--min-client-rate")) // It has a paragraph.
        .hasSameElementsAs(documented);
  }

  @Test
  void podReadsWhatInjectionWrites() {
    SidecarSettings settings =
        SidecarCommand.POD
            .parse(
                List.of(
                    "--route=:7200=fd00::5:8080",
                    "--probe=live=http://10.0.0.5:8080/ok?a=b",
                    "--probe-timeout=live=3",
                    "--probe-header=live=X-Token:a=b:c",
                    "--probe=live-2=grpc://10.0.0.5:9090/shop"))
            .podSettings(new PodEnvironment(Path.of("unused"), "127.0.0.1", 0));

    assertThat(settings.routes())
        .containsExactly(
            new ProxyRoute(
                new InetSocketAddress("0.0.0.0", 7200), new InetSocketAddress("fd00::5", 8080)));
    assertThat(settings.probes())
        .containsOnly(
            Map.entry(
                "live",
                new Probe(
                    Probe.Kind.HTTP,
                    new InetSocketAddress("10.0.0.5", 8080),
                    "/ok?a=b",
                    List.of(Map.entry("X-Token", "a=b:c")),
                    Duration.ofSeconds(3))),
            Map.entry(
                "live-2",
                new Probe(
                    Probe.Kind.GRPC,
                    new InetSocketAddress("10.0.0.5", 9090),
                    "/shop",
                    List.of(),
                    Duration.ofSeconds(1))));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "run --policy a=b --listen=:1 --upstream :2 --store= --pods 3 --state=~/'x'",
        "pod",
        "pod --route :1=:2 --route=:3=:4 --probe=a=tcp://:5 --probe-header=a=X:\"y,z\" --api @file"
      })
  void aPlainCallReadsAsPicocliReadsIt(String call) {
    List<String> words = List.of(call.split(" "));
    SidecarCommand command = SidecarCommand.named(words.getFirst());
    List<String> arguments = words.subList(1, words.size());
    var picocli = new SidecarCommandSpec(command);
    new CommandLine(picocli.spec())
        .setExpandAtFiles(false)
        .parseArgs(arguments.toArray(String[]::new));

    assertThat(command.parse(arguments).given()).isEqualTo(picocli.options().given());
  }

  private static String get(InetSocketAddress from, String path) throws IOException {
    var url = URI.create("http://" + SocketAddresses.format(from) + path).toURL();
    try (var body = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }
}
