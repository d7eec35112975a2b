package dev.penstock.runtime.settings;

import dev.penstock.runtime.store.StoreAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where an enforcer gets its policies, and what it shares with others.
 *
 * @param store the Valkey or Redis that holds buckets of Cluster scope; it may carry a password
 */
public record EnforcerSettings(Origin origin, @Nullable URI store) {
  public sealed interface Origin {}

  /**
   * A file or folder of policies, all of which apply.
   *
   * @param pods how many enforcers share buckets of Cluster scope
   * @param state the folder of the pools' ledger
   */
  public record FromFiles(Path path, int pods, @Nullable Path state) implements Origin {
    public FromFiles {
      if (pods < 1) {
        throw new IllegalArgumentException("the number of pods must be 1 or more, not " + pods);
      }
    }
  }

  /** The namespace's ConfigMap, whose policies apply if they select this pod. */
  public record FromPod(PodEnvironment environment) implements Origin {}

  /**
   * Reads a store's URL; no text means no store.
   *
   * @throws IllegalArgumentException which does not repeat the URL, for it may hold a password
   */
  public static @Nullable URI parseStore(@Nullable String url) {
    if (url == null || url.isBlank()) {
      return null;
    }
    String expected = "the store's URL must be redis://HOST:PORT or rediss://HOST:PORT";
    URI store;
    try {
      // A Secret that was made with `echo` ends in a newline.
      store = new URI(url.strip());
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(expected + ": " + e.getReason());
    }
    boolean isRedis = "redis".equals(store.getScheme()) || "rediss".equals(store.getScheme());
    if (!isRedis || store.getHost() == null) {
      throw new IllegalArgumentException(expected);
    }
    // Read now only so that a bad option is an error at start.
    StoreAddress.of(store);
    return store;
  }

  @Override
  public String toString() {
    return origin + (store == null ? "" : " with the store " + store.getHost());
  }
}
