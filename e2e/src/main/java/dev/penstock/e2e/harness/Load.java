package dev.penstock.e2e.harness;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Clients that call pods over and over, each on one connection that must never break. */
public final class Load {
  private final Map<Integer, Long> statuses = new ConcurrentHashMap<>();
  private final List<CompletableFuture<Void>> clients = new ArrayList<>();
  private volatile boolean stopped;

  /** Sends some requests one after another, and counts the answers by status. */
  public static Map<Integer, Long> send(int port, int count, String path, String... headers) {
    try (var connection = new Connection(port)) {
      return IntStream.range(0, count)
          .mapToObj(i -> connection.get(path, headers).status())
          .collect(Collectors.groupingBy(status -> status, TreeMap::new, Collectors.counting()));
    }
  }

  /** Adds a client, which rests for {@code pause} after each answer. */
  public Load add(int port, Duration pause, String path, String... headers) {
    var connection = new Connection(port);
    Consumer<Connection> client =
        open -> {
          try (open) {
            while (!stopped) {
              statuses.merge(open.get(path, headers).status(), 1L, Long::sum);
              Local.pause(pause);
            }
          }
        };
    clients.add(CompletableFuture.runAsync(() -> client.accept(connection), Load::inDaemon));
    return this;
  }

  public long count(int status) {
    return statuses.getOrDefault(status, 0L);
  }

  /** The answers by status. Throws if any request got none. */
  public Map<Integer, Long> stop() {
    stopped = true;
    clients.forEach(CompletableFuture::join);
    return new TreeMap<>(statuses);
  }

  /** Runs a task on a thread of its own, which does not keep the JVM alive. */
  public static void inDaemon(Runnable task) {
    Thread.ofPlatform().daemon().start(task);
  }
}
