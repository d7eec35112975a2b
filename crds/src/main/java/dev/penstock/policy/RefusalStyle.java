package dev.penstock.policy;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a limit changes in the refusals that it causes. */
public record RefusalStyle(
    @Nullable Integer status, @Nullable String type, Map<String, String> headers) {
  public static final RefusalStyle DEFAULT = new RefusalStyle(null, null, Map.of());
}
