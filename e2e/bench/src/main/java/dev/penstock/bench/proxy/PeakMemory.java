package dev.penstock.bench.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.penstock.bench.harness.Enforcer;
import dev.penstock.bench.harness.Server;
import dev.penstock.bench.harness.Table;
import dev.penstock.bench.harness.Testbed;
import dev.penstock.testkit.flood.Flood;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "crowd",
    description = "Peak memory with huge bodies, crowds of clients, and every bound reached.")
public final class PeakMemory implements Callable<Integer> {
  private static final long HUGE_BYTES = 2L << 30;
  private static final int DOWNLOAD_BYTES = 10_000_000;
  private static final String ONE_SLOT =
      "{name: one, match: [{path: /queue}], concurrency: {total: {limit: 1}, queue: {size: 100000, timeout: 1h}}}";

  @Option(
      names = "--clients",
      description = "Idle connections, and again waiting requests (default: 10000).")
  int clients = 10_000;

  @Override
  public Integer call() throws Exception {
    try (Testbed testbed = new Testbed();
        ServerSocket deaf = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      testbed.export("PENSTOCK_JAVA_OPTIONS", "-XX:MaxRAM=256m");
      Table table =
          new Table("Peak memory of a JVM sized for 256 MiB", "", "outcome", "peak resident MiB");
      Enforcer enforcer =
          Enforcer.start(testbed, "Penstock", deaf.getLocalPort(), List.of(ONE_SLOT));
      Server echoing = enforcer.proxy();
      table.row(
          "2 GiB up and 2 GiB down",
          echo(deaf, echoing) + " bytes back",
          echoing.peakResidentMiB());

      String upload =
          "POST /queue HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000\r\n\r\n" + "x".repeat(16_000);
      idle(testbed, echoing);
      long connections = (long) enforcer.metric("penstock_proxy_connections");
      table.row(clients + " idle connections", connections + " held", echoing.peakResidentMiB());
      try (Flood uploads = Flood.of(echoing.port(), clients, upload)) {
        table.row(
            "and " + clients + " waiting uploads", settled(uploads), echoing.peakResidentMiB());
      }
      echoing.stop();

      int files = Proxies.application(testbed, DOWNLOAD_BYTES).port();
      Server serving = Enforcer.start(testbed, "Penstock", files, List.of(ONE_SLOT)).proxy();
      String download = "GET /files/" + DOWNLOAD_BYTES + " HTTP/1.1\r\nHost: a\r\n\r\n";
      try (Flood downloads = Flood.of(serving.port(), clients / 5, download)) {
        table.row(
            clients / 5 + " downloads that are not read",
            settled(downloads),
            serving.peakResidentMiB());
      }
      serving.stop();

      return new EveryBound(testbed, table).reach() ? 0 : 1;
    }
  }

  /** Plays an application that sends a request's body back as it comes, and its client. */
  private static long echo(ServerSocket application, Server proxy) throws Exception {
    String length = "Content-Length: " + HUGE_BYTES + "\r\n\r\n";
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), proxy.port())) {
      client
          .getOutputStream()
          .write(("PUT / HTTP/1.1\r\nConnection: close\r\n" + length).getBytes(US_ASCII));
      try (Socket served = application.accept()) {
        skipHead(served.getInputStream());
        served.getOutputStream().write(("HTTP/1.1 200 OK\r\n" + length).getBytes(US_ASCII));
        var up =
            threads.submit(() -> copy(new FileInputStream("/dev/zero"), client.getOutputStream()));
        var back = threads.submit(() -> copy(served.getInputStream(), served.getOutputStream()));
        skipHead(client.getInputStream());
        long received = copy(client.getInputStream(), OutputStream.nullOutputStream());
        up.get();
        back.get();
        return received;
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static long copy(InputStream from, OutputStream to) throws IOException {
    byte[] piece = new byte[1 << 17];
    long copied = 0;
    for (int read; copied < HUGE_BYTES && (read = from.read(piece)) > 0; copied += read) {
      to.write(piece, 0, read);
    }
    return copied;
  }

  private static void skipHead(InputStream in) throws IOException {
    for (int lastFour = 0; lastFour != 0x0d0a0d0a; ) {
      lastFour = lastFour << 8 | new DataInputStream(in).readUnsignedByte();
    }
  }

  /** From another process, since one may not be allowed the descriptors for both crowds. */
  private void idle(Testbed testbed, Server proxy) throws IOException, InterruptedException {
    String script = testbed.write("idle.lua", "function delay() return 3600000 end").toString();
    testbed.start(
        "wrk",
        Testbed.Core.LOAD,
        proxy.port(),
        "wrk",
        "-t1",
        "-c" + clients,
        "-d1m",
        "-s",
        script,
        proxy.url("/"));
    Thread.sleep(5000);
  }

  private static Map<String, Integer> settled(Flood flood) throws InterruptedException {
    Thread.sleep(3000);
    return flood.outcomes();
  }
}
