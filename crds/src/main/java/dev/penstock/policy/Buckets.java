package dev.penstock.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buckets of a rate or a budget. There is at least one. */
public record Buckets(
    Scope scope, @Nullable Bucket perKey, @Nullable Bucket total, List<KeyOverride> overrides) {
  public enum Scope {
    POD,
    CLUSTER
  }

  /** Gives each of {@code keys}, on its own, this bucket in place of {@code perKey}. */
  public record KeyOverride(List<WrittenKey> keys, Bucket bucket) {}
}
