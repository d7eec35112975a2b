package dev.penstock.cli.check;

import static dev.penstock.cli.common.NumberText.count;

import dev.penstock.cli.common.CommandException;
import dev.penstock.cli.common.ManifestScanner;
import dev.penstock.policy.read.PolicyFiles;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "check",
    description = {
      "Validate policies offline.",
      "Exits 0 if all are valid, 1 if one is not, and 2 if the call is unusable."
    })
@SuppressWarnings("NullAway.Init")
public final class CheckCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A file, a folder to search, or - for standard input.")
  List<Path> paths;

  @Option(names = "--strict", description = "Fail on warnings too.")
  boolean strict;

  @Option(
      names = "--has-store",
      description = "The pods have a store, so do not warn of windows that need one.")
  boolean hasStore;

  private final Set<Path> checked = new HashSet<>();
  private final Map<String, String> placeOfPolicy = new HashMap<>();
  private int policies;
  private int errors;
  private int warnings;

  @Override
  public Integer call() {
    for (Path path : paths) {
      try {
        check(path);
      } catch (IOException e) {
        throw new CommandException(path, e);
      }
    }
    print(
        policies + errors == 0
            ? "No ThrottlePolicy found."
            : "%s checked: %s, %s."
                .formatted(
                    count(policies, "policy"), count(errors, "error"), count(warnings, "warning")));
    return errors > 0 || (strict && warnings > 0) ? 1 : 0;
  }

  private void check(Path path) throws IOException {
    if (path.toString().equals("-")) {
      report("stdin", "", PolicyReader.read("stdin", System.in));
      return;
    }
    for (Path file : PolicyFiles.in(path)) {
      Path absolute = file.toAbsolutePath().normalize();
      if (checked.add(absolute)) {
        Consumer<String> skip =
            builder -> print(file + ": skipped; check the output of " + builder + " instead");
        String folder = String.valueOf(absolute.getParent());
        report(file.toString(), folder, ManifestScanner.read(path, file, skip));
      }
    }
  }

  private void report(String source, String folder, List<Reading> readings) {
    for (Reading reading : readings) {
      if (reading instanceof Reading.Invalid invalid) {
        policies += invalid.name() == null ? 0 : 1;
        errors += invalid.problems().size();
        invalid.problems().forEach(this::print);
      } else if (reading instanceof Reading.Valid valid) {
        policies++;
        warnOfDuplicateName(source, folder, valid);
        valid.warnings(hasStore).forEach(this::warn);
      }
    }
  }

  /** Other folders may be for other clusters, but one folder is applied as a whole. */
  private void warnOfDuplicateName(String source, String folder, Reading.Valid valid) {
    String id = String.join("\n", folder, valid.namespace(), valid.policy().name());
    String earlier = placeOfPolicy.putIfAbsent(id, source + ":" + valid.line());
    if (earlier != null) {
      String cause = "the policy at " + earlier + " has it too, so one replaces the other";
      warn(new Problem(source, valid.line(), "metadata.name", cause));
    }
  }

  private void warn(Problem warning) {
    warnings++;
    print(warning.source() + ":" + warning.line() + ": warning: " + warning.message());
  }

  private void print(Object line) {
    spec.commandLine().getOut().println(line);
  }
}
