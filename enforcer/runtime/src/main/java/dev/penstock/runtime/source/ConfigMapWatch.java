package dev.penstock.runtime.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.runtime.concurrent.Backoff;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.wire.Json;
import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Vertx;
import java.lang.System.Logger.Level;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows the namespace's ConfigMap: list, then watch from there. A watch that runs its course goes
 * on from the last version that it saw. After anything else, 410 included, it lists again, which
 * also recovers from an etcd that was restored. Confined to the control thread.
 */
final class ConfigMapWatch {
  private static final System.Logger LOG = System.getLogger(ConfigMapWatch.class.getName());

  /** A watch that ends sooner has failed, whatever it says, and is not repeated at once. */
  private static final long SHORTEST_HEALTHY_NANOS = Duration.ofSeconds(1).toNanos();

  private final SerialExecutor controlThread;
  private final Consumer<NamespaceConfig> consumer;
  private final Runnable onActivity;
  private final ApiServerClient api;
  private final String path;
  private final Backoff backoff = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(10));
  private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

  private String resourceVersion = "";

  private boolean connected;
  private boolean closed;
  private @Nullable String lastFailure;

  /** {@code onActivity} runs for each list and each event, with or without a change. */
  ConfigMapWatch(
      PodEnvironment pod,
      Vertx vertx,
      SerialExecutor controlThread,
      Consumer<NamespaceConfig> consumer,
      Runnable onActivity) {
    this.controlThread = controlThread;
    this.consumer = consumer;
    this.onActivity = onActivity;
    api = new ApiServerClient(pod, vertx, controlThread);
    // The enforcer's role names this one ConfigMap, which allows no other list or watch.
    path =
        "/api/v1/namespaces/"
            + pod.namespace()
            + "/configmaps?fieldSelector=metadata.name%3D"
            + NamespaceConfig.CONFIG_MAP;
  }

  void start() {
    list();
  }

  /** Completes when the first list has been delivered, or has failed. */
  CompletableFuture<Void> firstAttempt() {
    return firstAttempt;
  }

  boolean isConnected() {
    return connected;
  }

  void close() {
    closed = true;
    api.close();
  }

  private void list() {
    if (!closed) {
      api.get(path, this::onList, failure -> then(failure, this::watch));
    }
  }

  private void onList(Json list) {
    resourceVersion = versionOf(list);
    connected = true;
    onActivity.run();
    list.objects("items").forEach(this::deliver);
  }

  private void watch() {
    long began = System.nanoTime();
    // Spread out, so that pods that started together do not all come back together.
    int seconds = ThreadLocalRandom.current().nextInt(300, 600);
    String query =
        "&watch=true&allowWatchBookmarks=true&timeoutSeconds="
            + seconds
            + "&resourceVersion="
            + URLEncoder.encode(resourceVersion, UTF_8);
    api.get(
        path + query,
        this::onEvent,
        failure -> {
          if (System.nanoTime() - began < SHORTEST_HEALTHY_NANOS) {
            failed(failure == null ? "the watch ended at once" : failure);
            return;
          }
          backoff.reset();
          lastFailure = null;
          then(failure, this::watch);
        });
  }

  private void onEvent(Json event) {
    Json object = event.child("object");
    String type = event.text("type");
    if (type.equals("ERROR")) {
      String message = object.has("message") ? object.text("message") : "";
      throw new IllegalStateException(object.count("code") + " " + message);
    }
    resourceVersion = versionOf(object);
    onActivity.run();
    // A deleted ConfigMap means "keep what you have", and a bookmark only moves the version.
    if (type.equals("ADDED") || type.equals("MODIFIED")) {
      deliver(object);
    }
  }

  private void deliver(Json configMap) {
    NamespaceConfig config;
    try {
      config = NamespaceConfigFiles.decode(configMap.child("data"));
    } catch (IllegalArgumentException e) {
      LOG.log(Level.WARNING, "Ignoring this version of the ConfigMap: " + e.getMessage());
      return;
    }
    consumer.accept(config);
  }

  private void then(@Nullable String failure, Runnable next) {
    firstAttempt.complete(null);
    if (failure != null) {
      failed(failure);
    } else if (!closed) {
      next.run();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void failed(String failure) {
    connected = false;
    if (closed) {
      return;
    }
    if (!failure.equals(lastFailure)) {
      lastFailure = failure;
      LOG.log(Level.WARNING, "Cannot watch the ConfigMap, and will keep trying: " + failure);
    }
    controlThread.after(backoff.next(), this::list);
  }

  private static String versionOf(Json object) {
    return object.child("metadata").text("resourceVersion");
  }
}
