package dev.penstock.cli;

import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyFiles;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  public List<Policy> load() {
    List<Policy> policies = load(path);
    if (policies.isEmpty()) {
      throw new Unusable(
          path + ": has no ThrottlePolicy" + (labels == null ? "" : " that selects " + labels));
    }
    return policies;
  }

  /** The policies of another path, for the same pod. There may be none. */
  public List<Policy> load(Path from) {
    List<Policy> policies = new ArrayList<>();
    List<String> faults = new ArrayList<>();
    Map<String, String> placeOfName = new HashMap<>();
    try {
      for (Path file : PolicyFiles.in(from)) {
        for (Reading reading : PolicyReader.read(file)) {
          if (reading instanceof Reading.Invalid invalid) {
            invalid.problems().forEach(problem -> faults.add(problem.toString()));
          } else if (reading instanceof Reading.Valid valid && selects(valid.policy())) {
            String place = file + ":" + valid.line();
            String earlier = placeOfName.putIfAbsent(valid.policy().name(), place);
            if (earlier != null) {
              faults.add(place + ": metadata.name: the policy at " + earlier + " has it too");
            }
            policies.add(valid.policy());
          }
        }
      }
    } catch (IOException e) {
      throw new Unusable(from, e);
    }
    if (!faults.isEmpty()) {
      throw new Unusable(from + " is not valid:\n" + String.join("\n", faults));
    }
    return policies;
  }

  private boolean selects(Policy policy) {
    return labels == null || policy.selector().selects(labels);
  }
}
