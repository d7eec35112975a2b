package dev.penstock.e2e.harness;

import dev.penstock.policy.KeyHash;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Three heavy callers, hidden among 100,000 keys that call once. */
public final class HeavyCallers {
  public static final List<String> KEYS = List.of("secret-a", "secret-b", "secret-c");

  private static final List<Integer> COUNTS = List.of(5000, 3000, 2000);
  private static final int ONE_OFFS = 100_000;
  private static final double TOLERANCE = 0.02;
  private static final int BATCH = 100;

  private HeavyCallers() {}

  /** A limit on /NAME, by a key that is not shown. */
  public static String refusingAll(String name) {
    return """
        {name: %s, match: [{path: /%1$s}], key: [{header: X-Api-Key}], \
        rate: {scope: Pod, perKey: {limit: 0, per: 1s}}}"""
        .formatted(name);
  }

  public static String request(String path, String key) {
    return Connection.request("GET", path, "", "X-Api-Key: " + key);
  }

  /** Sends them all in a shuffled order, and returns how many requests that was. */
  public static int send(List<EnforcedPod> pods, String path) {
    var keys = new ArrayList<String>();
    IntStream.range(0, ONE_OFFS).forEach(i -> keys.add("secret-once-" + i));
    for (int i = 0; i < KEYS.size(); i++) {
      keys.addAll(Collections.nCopies(COUNTS.get(i), KEYS.get(i)));
    }
    Collections.shuffle(keys, new Random(1));
    flood(pods, keys.size(), i -> request(path, keys.get(i)));
    return keys.size();
  }

  /** Deals requests to the pods in turn. */
  public static void flood(List<EnforcedPod> pods, int count, IntFunction<String> request) {
    IntStream.range(0, pods.size())
        .mapToObj(
            first ->
                CompletableFuture.runAsync(
                    () -> {
                      var share = IntStream.iterate(first, i -> i < count, i -> i + pods.size());
                      pipeline(pods.get(first), share, request);
                    },
                    Load::inDaemon))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void pipeline(EnforcedPod pod, IntStream share, IntFunction<String> request) {
    try (var connection = new Connection(pod.port())) {
      var batch = new ArrayList<String>();
      for (var numbers = share.iterator(); numbers.hasNext(); ) {
        batch.add(request.apply(numbers.nextInt()));
        if (batch.size() == BATCH || !numbers.hasNext()) {
          connection.pipeline(batch);
          batch.clear();
        }
      }
    }
  }

  /** Whether they are the first rows of {@code kubectl get throttleviolations}, within 2%. */
  public static boolean areOnTop(String table) {
    List<String[]> rows = table.lines().skip(1).map(line -> line.split(" +")).toList();
    return rows.size() >= KEYS.size()
        && IntStream.range(0, KEYS.size())
            .allMatch(
                i ->
                    rows.get(i)[3].equals(KeyHash.of(KEYS.get(i)))
                        && Math.abs(Long.parseLong(rows.get(i)[5]) - COUNTS.get(i))
                            <= TOLERANCE * COUNTS.get(i));
  }
}
