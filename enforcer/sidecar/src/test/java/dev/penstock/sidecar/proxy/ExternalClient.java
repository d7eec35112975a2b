package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.penstock.testkit.Programs;
import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** Runs a real client. */
final class ExternalClient {
  private ExternalClient() {}

  /** Returns what it printed, and then its exit status. */
  static String run(String program, List<String> arguments)
      throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(Programs.require(program).toString());
    builder.command().addAll(arguments);
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.toLowerCase(Locale.ROOT).endsWith("_proxy"));
    Process process = builder.redirectErrorStream(true).start();
    try {
      return new String(process.getInputStream().readAllBytes(), ISO_8859_1)
          + "exit "
          + process.waitFor();
    } finally {
      process.destroyForcibly();
    }
  }
}
