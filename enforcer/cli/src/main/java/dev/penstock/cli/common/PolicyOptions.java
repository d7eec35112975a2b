package dev.penstock.cli.common;

import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyFiles;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Says which policies {@code explain} and {@code replay} put in their engine. */
@SuppressWarnings("NullAway.Init")
public final class PolicyOptions {
  @Option(
      names = "--policy",
      required = true,
      paramLabel = "PATH",
      description = "A file or folder of policies.")
  Path path;

  @Option(
      names = "--labels",
      split = ",",
      paramLabel = "KEY=VALUE",
      description = "A pod's labels. Only policies that select them apply. Default: all apply.")
  @Nullable Map<String, String> labels;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "The pod's namespace. Policies that name another do not apply.")
  @Nullable String namespace;

  public List<Policy> loadIfAny() {
    return load(path);
  }

  public List<Policy> load() {
    List<Policy> policies = loadIfAny();
    if (policies.isEmpty()) {
      throw new CommandException(
          path
              + ": has no ThrottlePolicy"
              + (namespace == null ? "" : " in the namespace " + namespace)
              + (labels == null ? "" : " that selects " + labels));
    }
    return policies;
  }

  /** The policies of another path, for the same pod. There may be none. */
  public List<Policy> load(Path from) {
    List<Policy> policies = new ArrayList<>();
    List<String> errors = new ArrayList<>();
    Map<String, String> placeOfName = new HashMap<>();
    Set<String> namespaces = new TreeSet<>();
    try {
      for (Path file : PolicyFiles.in(from)) {
        for (Reading reading : ManifestScanner.read(from, file, builder -> refuse(file, builder))) {
          if (reading instanceof Reading.Invalid invalid) {
            invalid.problems().forEach(problem -> errors.add(problem.toString()));
          } else if (reading instanceof Reading.Valid valid && applies(valid)) {
            String place = file + ":" + valid.line();
            String earlier = placeOfName.putIfAbsent(valid.policy().name(), place);
            if (earlier != null) {
              errors.add(place + ": metadata.name: the policy at " + earlier + " has it too");
            }
            policies.add(valid.policy());
            namespaces.add(valid.namespace());
          }
        }
      }
    } catch (IOException e) {
      throw new CommandException(from, e);
    }
    namespaces.remove("");
    // Without a pod all apply together, as in `run`, unless their names clash.
    if (namespaces.size() > 1 && (labels != null || placeOfName.size() < policies.size())) {
      throw new CommandException(
          "%s: has policies of the namespaces %s; choose one with --namespace"
              .formatted(from, String.join(", ", namespaces)));
    }
    if (!errors.isEmpty()) {
      throw new CommandException(from + " is not valid:\n" + String.join("\n", errors));
    }
    return policies;
  }

  /** To go on without a template or a patch would be to answer for other policies. */
  private static void refuse(Path file, String builder) {
    throw new CommandException(
        file + " is no whole policy; give the output of " + builder + " instead");
  }

  private boolean applies(Reading.Valid valid) {
    return (namespace == null || valid.namespace().isEmpty() || valid.namespace().equals(namespace))
        && (labels == null || valid.policy().selector().selects(stripped(labels)));
  }

  private static Map<String, String> stripped(Map<String, String> labels) {
    Map<String, String> stripped = new HashMap<>();
    labels.forEach((key, value) -> stripped.put(key.strip(), value.strip()));
    return stripped;
  }
}
