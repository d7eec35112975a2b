package dev.penstock.redirect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the program in a network namespace of its own, and lets nft read back what it did. */
class RedirectTest {
  private record Result(int status, String output) {}

  @BeforeEach
  void needsNamespaces() throws Exception {
    Programs.require("unshare");
    Result probe = inNewNetwork("true");
    if (probe.status() != 0) {
      Programs.missing("cannot make a network namespace: " + probe.output());
    }
  }

  @Test
  void aSecondRunReplacesTheRulesOfTheFirst() throws Exception {
    Path nft = Programs.require("nft");

    Result result =
        inNewNetwork(
            "{ \"$@\" 1=2 && \"$@\" 8080=7200 65535=7201; } >/dev/null && "
                + nft
                + " list ruleset");

    assertThat(result.output())
        .isEqualToIgnoringWhitespace(
            """
            table inet penstock {
              chain incoming {
                type nat hook prerouting priority dstnat; policy accept;
                tcp dport 8080 fib daddr type local redirect to :7200
                tcp dport 65535 fib daddr type local redirect to :7201
              }
            }
            """);
  }

  /** The pod forwards what is not its own. A second namespace, the client's, connects once. */
  @ParameterizedTest
  @CsvSource({
    "192.0.2.1,     sidecar",
    "2001:db8::1,   sidecar",
    "198.51.100.1,  forwarded",
    "2001:db8:1::1, forwarded"
  })
  void takesOnlyConnectionsToThePodItself(String address, String arrival) throws Exception {
    String script =
        """
        set -e
        "$@" 8080=7200 >/dev/null
        echo 1 >/proc/sys/net/ipv4/ip_forward
        echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
        NFT -f - <<RULES
        table inet seen {
          chain in {
            type filter hook input priority 0; tcp dport 7200 counter comment "sidecar"
          }
          chain through {
            type filter hook forward priority 0
            tcp dport 8080 counter reject with tcp reset comment "forwarded"
          }
        }
        RULES
        POD=$$ unshare --net bash -e <<'CLIENT'
        ip link add client type veth peer name pod netns $POD
        nsenter --target $POD --net ip -batch - <<POD_SIDE
        address add 192.0.2.1/24 dev pod
        address add 2001:db8::1/64 dev pod nodad
        link set pod up
        route add 198.51.100.0/24 dev pod
        route add 2001:db8:1::/64 dev pod
        POD_SIDE
        ip address add 192.0.2.2/24 dev client
        ip address add 2001:db8::2/64 dev client nodad
        ip link set client up
        ip route add default via 192.0.2.1
        ip route add default via 2001:db8::1
        timeout 20 bash -c ': </dev/tcp/ADDRESS/8080' 2>/dev/null || true
        CLIENT
        NFT list table inet seen | grep 'packets [1-9]' | cut -d'"' -f2
        """;
    Path nft = Programs.require("nft");
    Programs.require("ip");

    Result result = inNewNetwork(script.replace("NFT", nft.toString()).replace("ADDRESS", address));

    assertThat(result.output()).isEqualToIgnoringNewLines(arrival);
  }

  @Test
  void aKernelThatCannotLookUpAddressesStillRedirects() throws IOException {
    List<String> accepted = new ArrayList<>();

    Main.install(
        Map.of(8080, 7200),
        messages -> {
          var text = new StringBuilder();
          messages.forEach(m -> m.attributes().forEach(a -> text.append(new String(a, UTF_8))));
          if (text.indexOf("fib") >= 0) {
            throw new IOException("No such file or directory");
          }
          accepted.add(text.toString());
        });

    assertThat(accepted).singleElement().asString().contains("redir");
  }

  @Test
  void saysWhatToDoWithoutThePrivilege() throws Exception {
    Result result = inNewNetwork("setpriv --bounding-set -net_admin \"$@\" 8080=7200");

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output()).contains("Operation not permitted", "capture: port-name");
  }

  @Test
  void refusesWhatIsNotAPort() throws Exception {
    Result result = inNewNetwork("\"$@\" 8080=65536");

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.output()).contains("\"8080=65536\" is not two ports");
  }

  /** In the script, {@code "$@"} is the program. */
  private static Result inNewNetwork(String script) throws Exception {
    Process process =
        new ProcessBuilder(
                "unshare",
                "--map-root-user",
                "--net",
                "sh",
                "-c",
                script,
                "sh",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Result(process.waitFor(), output);
  }
}
