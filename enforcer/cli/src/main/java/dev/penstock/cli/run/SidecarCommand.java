package dev.penstock.cli.run;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The two commands that start a sidecar. */
public enum SidecarCommand {
  RUN("Enforce policies from files, in front of one application."),
  POD("Enforce a namespace's policies in one of its pods. Injection writes this call.");

  final String description;

  SidecarCommand(String description) {
    this.description = description;
  }

  public static @Nullable SidecarCommand named(String name) {
    return switch (name) {
      case "run" -> RUN;
      case "pod" -> POD;
      default -> null;
    };
  }

  Set<SidecarOption> options() {
    Set<SidecarOption> options = EnumSet.range(SidecarOption.ADMIN, SidecarOption.MIN_CLIENT_RATE);
    options.addAll(
        switch (this) {
          case RUN -> EnumSet.range(SidecarOption.POLICY, SidecarOption.PODS);
          case POD -> EnumSet.range(SidecarOption.ROUTE, SidecarOption.PROBE_TIMEOUT);
        });
    return options;
  }

  /**
   * Reads arguments of the forms {@code --flag=value} and {@code --flag value}.
   *
   * @return null for any other call, such as a mistaken one, which is left to picocli
   */
  public @Nullable SidecarOptions parse(List<String> arguments) {
    Map<SidecarOption, List<String>> given = new EnumMap<>(SidecarOption.class);
    for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
      String[] parts = rest.next().split("=", 2);
      SidecarOption option =
          options().stream().filter(known -> known.flag.equals(parts[0])).findAny().orElse(null);
      if (option == null || (parts.length == 1 && !rest.hasNext())) {
        return null;
      }
      String value = parts.length == 2 ? parts[1] : rest.next();
      if (value.startsWith("-") || (given.containsKey(option) && !option.isRepeatable())) {
        return null;
      }
      given.computeIfAbsent(option, _ -> new ArrayList<>()).add(value);
    }
    boolean complete =
        options().stream().filter(SidecarOption::isRequired).allMatch(given::containsKey);
    return complete ? new SidecarOptions(this, given) : null;
  }
}
