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

  /**
   * Gives each of {@code keys}, or each caller who fits {@code match}, this bucket of its own in
   * place of {@code perKey}. One of the two lists is empty.
   */
  public record KeyOverride(List<WrittenKey> keys, List<Match> match, Bucket bucket) {}
}
