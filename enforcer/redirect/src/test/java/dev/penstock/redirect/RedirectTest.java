package dev.penstock.redirect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Programs;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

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
                tcp dport 8080 redirect to :7200
                tcp dport 65535 redirect to :7201
              }
            }
            """);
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
