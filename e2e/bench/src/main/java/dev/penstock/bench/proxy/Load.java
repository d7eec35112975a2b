package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Testbed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A closed loop of requests, as fast as they are answered. */
@FunctionalInterface
public interface Load {
  /**
   * Returns how many requests were answered.
   *
   * @throws IOException if any got another answer than it should
   */
  long run(Server server, int seconds) throws IOException, InterruptedException;

  /** A script by which wrk names that many tenants in turn, in a scattered order. */
  static String tenants(int count) {
    return """
        local before, after
        math.randomseed(os.time())
        local n = math.random(1000000)
        function init()
          before, after = wrk.format(nil, nil, {["X-Tenant"] = "tenant-@"}):match("(.*)@(.*)")
        end
        function request()
          n = (n + 7919) %% %d
          return before .. n .. after
        end
        """
        .formatted(count);
  }

  static Load admitted(Testbed testbed, String path, int connections, String script) {
    return (server, seconds) -> {
      String output = wrk(testbed, server.url(path), connections, script, seconds);
      return check(!output.contains("Non-2xx"), server, output, "(\\d+) requests in");
    };
  }

  /** Counts only refusals: each tenant's first request may pass. */
  static Load refused(Testbed testbed, int tenants) {
    return (server, seconds) -> {
      String output = wrk(testbed, server.url("/"), 64, tenants(tenants), seconds);
      return check(true, server, output, "Non-2xx or 3xx responses: (\\d+)");
    };
  }

  /** Unary calls of 100 bytes, which must come back, 16 at a time on each of 4 connections. */
  static Load grpc(Testbed testbed) throws IOException {
    byte[] framed = new byte[5 + 100];
    framed[4] = 100;
    Path message = Files.write(testbed.folder().resolve("message"), framed);
    return (server, seconds) -> {
      String output =
          testbed.run(
              List.of(
                  "h2load",
                  "--clients=4",
                  "--max-concurrent-streams=16",
                  "--duration=" + seconds,
                  "--data=" + message,
                  "--header=content-type: application/grpc",
                  "--header=te: trailers",
                  "--header=x-tenant: acme",
                  server.url("/bench.Echo/Call")));
      long calls =
          check(output.contains(" 0 failed, 0 errored"), server, output, "(\\d+) succeeded");
      // A refused call has the HTTP status 200 too, but brings no message back.
      long echoed = check(true, server, output, "\\((\\d+)\\) data");
      check(echoed >= calls * Files.size(message), server, output, "(\\d+) succeeded");
      return calls;
    };
  }

  private static String wrk(
      Testbed testbed, String url, int connections, String script, int seconds)
      throws IOException, InterruptedException {
    String file = testbed.write("load.lua", script).toString();
    return testbed.run(
        List.of("wrk", "-t1", "-c" + connections, "-d" + seconds, "--timeout=30", "-s", file, url));
  }

  private static long check(boolean good, Server server, String output, String count)
      throws IOException {
    Matcher found = Pattern.compile(count).matcher(output);
    if (!good || output.contains("Socket errors") || !found.find()) {
      throw new IOException(server.name() + " did not answer as it should:\n" + output);
    }
    return Long.parseLong(found.group(1));
  }
}
