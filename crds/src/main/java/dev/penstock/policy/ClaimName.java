package dev.penstock.policy;

import java.util.List;
import java.util.stream.Stream;

/** Where a claim lies in a token: one name, or the steps of a JSON Pointer (RFC 6901). */
public record ClaimName(List<String> path) {
  public static ClaimName parse(String name) {
    if (!name.startsWith("/")) {
      return new ClaimName(List.of(name));
    }
    return new ClaimName(
        Stream.of(name.substring(1).split("/", -1))
            .map(step -> step.replace("~1", "/").replace("~0", "~"))
            .toList());
  }
}
