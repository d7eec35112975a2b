package dev.penstock.engine;

import dev.penstock.policy.address.IpAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request made of plain values. Header names may be in any case; the host is a header. */
public record SimpleRequest(
    String method,
    String target,
    Map<String, List<String>> headers,
    @Nullable IpAddress peer,
    @Nullable String principal)
    implements Request {
  public SimpleRequest(
      String method, String target, Map<String, List<String>> headers, @Nullable IpAddress peer) {
    this(method, target, headers, peer, null);
  }

  public SimpleRequest {
    Map<String, List<String>> byLowerCaseName = new HashMap<>();
    headers.forEach(
        (name, values) ->
            byLowerCaseName
                .computeIfAbsent(name.toLowerCase(Locale.ROOT), _ -> new ArrayList<>(1))
                .addAll(values));
    headers = byLowerCaseName;
  }

  @Override
  public @Nullable String host() {
    return header("host", 0);
  }

  @Override
  public @Nullable String header(String lowerCaseName, int index) {
    List<String> values = headers.get(lowerCaseName);
    return values == null || index >= values.size() ? null : values.get(index);
  }
}
