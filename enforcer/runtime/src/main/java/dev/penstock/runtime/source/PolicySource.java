package dev.penstock.runtime.source;

import java.util.concurrent.CompletableFuture;

/** Finds out what should be in force, and tells its consumer. Confined to the keeper. */
public interface PolicySource {
  /**
   * Completes once the consumer has the first policies.
   *
   * @throws dev.penstock.runtime.StartException if there is no going on
   */
  CompletableFuture<Void> load();

  /** Tells the consumer of every change from now on. */
  void follow();

  default void close() {}
}
