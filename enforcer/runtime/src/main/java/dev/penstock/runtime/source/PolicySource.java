package dev.penstock.runtime.source;

import java.util.concurrent.CompletableFuture;

/** Finds out what should be in force, and tells its consumer. Confined to the control thread. */
public interface PolicySource {
  /**
   * Completes once the consumer has the first policies.
   *
   * @throws dev.penstock.runtime.settings.StartException if the enforcer cannot start
   */
  CompletableFuture<Void> load();

  /** Tells the consumer of every change from now on. */
  void startWatching();

  default void close() {}
}
