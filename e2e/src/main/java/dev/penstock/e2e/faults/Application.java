package dev.penstock.e2e.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.penstock.e2e.harness.Local;
import dev.penstock.testkit.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An application with a process of its own, so that it can be killed. It also measures concurrency:
 * it works on after a client hangs up, and tells the most that a pod ever had at work.
 */
final class Application {
  static final String BODY = "0123456789".repeat(10);
  static final String SLOW = "/slow";
  static final String MOST_AT_WORK = "most-at-work";

  private static final Duration WORK = Duration.ofMillis(100);

  private final Map<String, AtomicInteger> atWorkByPod = new ConcurrentHashMap<>();
  private final AtomicInteger mostAtWork = new AtomicInteger();

  static Daemon start(Path folder) {
    int port = Ports.free();
    var classes = Application.class.getProtectionDomain().getCodeSource().getLocation();
    var command =
        List.of(
            ResourceUsage.jdkTool("java"),
            "-Xmx64m",
            "-XX:+UseSerialGC",
            "-Dsun.net.httpserver.nodelay=true",
            "-cp",
            Path.of(Local.unchecked(classes::toURI)).toString(),
            Application.class.getName(),
            String.valueOf(port));
    return new Daemon(command, port, folder.resolve("application.log"));
  }

  public static void main(String[] args) throws IOException {
    var address = new InetSocketAddress(Local.ADDRESS, Integer.parseInt(args[0]));
    HttpServer server = HttpServer.create(address, 1000);
    server.createContext("/", Application::answer);
    server.createContext(SLOW, new Application()::work);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
  }

  private void work(HttpExchange exchange) throws IOException {
    String pod = exchange.getRequestHeaders().getFirst("X-Pod");
    AtomicInteger atWork = atWorkByPod.computeIfAbsent(pod, name -> new AtomicInteger());
    mostAtWork.accumulateAndGet(atWork.incrementAndGet(), Math::max);
    Local.pause(WORK);
    atWork.decrementAndGet();
    exchange.getResponseHeaders().set(MOST_AT_WORK, mostAtWork.toString());
    answer(exchange);
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(200, BODY.length());
      exchange.getResponseBody().write(BODY.getBytes(UTF_8));
    }
  }
}
