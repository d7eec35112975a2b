package dev.penstock.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import io.vertx.core.net.HostAndPort;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class MainTest {
  @ParameterizedTest
  @CsvSource({
    "--listen=9443, expected HOST:PORT",
    "--admin=localhost:99999, expected HOST:PORT",
    "--url=http://penstock, expected https://HOST:PORT",
    "--lease-duration=1s, at least 2s",
    "--lease-duration=2500ms, whole seconds",
    "--enforcer-memory-limit=100Mi, 128Mi or more",
    "--enforcer-cpu-request=half, a quantity",
    "--enforcer-capture=iptables, port-name",
    "--kubeconfig=/no/such/file, cannot read /no/such/file"
  })
  void aBadFlagIsNamedWithItsCause(String flag, String cause) {
    var errors = new StringWriter();

    // With a kubeconfig that does not exist, a flag that is let through still finds no cluster.
    int exit =
        Main.commandLine()
            .setErr(new PrintWriter(errors))
            .setOverwrittenOptionsAllowed(true)
            .execute("--namespace=a", "--kubeconfig=/no/cluster", flag);

    assertThat(exit).isEqualTo(2);
    assertThat(errors.toString()).contains(cause);
  }

  @Test
  void anIpv6ReplicaAdvertisesAnAddressThatFitsInAUrl() {
    var options = new OperatorOptions();
    new CommandLine(options)
        .registerConverter(HostAndPort.class, OperatorOptions::address)
        .parseArgs("--namespace=system", "--advertise=fd00::7", "--listen=[::]:9443");

    assertThat(options.advertisedAddress()).isEqualTo("[fd00::7]:9443");
    assertThat(options.publicUrl()).isEqualTo("https://penstock.system.svc:443");
    assertThat(options.hosts()).containsExactly("penstock.system.svc", "fd00::7");
  }

  @Test
  void everyFlagOfItsOwnIsDocumented() {
    String page = Project.read("docs/reference/operator.md");

    assertThat(Main.commandLine().getCommandSpec().options())
        .map(option -> option.longestName())
        .filteredOn(name -> !name.startsWith("--enforcer-") && !name.equals("--help"))
        .allMatch(name -> page.contains("`" + name));
  }
}
