package dev.penstock.runtime.settings;

import dev.penstock.runtime.store.StoreAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where an enforcer gets its policies, and what it shares with others.
 *
 * @param store the Valkey or Redis that holds buckets of Cluster scope
 */
public record EnforcerSettings(Origin origin, @Nullable StoreAddress store) {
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

  /** Reads a store's URL as {@link StoreAddress#parse} does; no text means no store. */
  public static @Nullable StoreAddress parseStore(@Nullable String url) {
    return url == null || url.isBlank() ? null : StoreAddress.parse(url);
  }
}
