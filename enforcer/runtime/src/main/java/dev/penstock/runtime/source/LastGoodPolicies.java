package dev.penstock.runtime.source;

import dev.penstock.policy.Policy;
import dev.penstock.policy.read.Footprint;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The last good version of each policy in a set of files, and what is wrong with the newest. */
final class LastGoodPolicies {
  static final LastGoodPolicies NONE = new LastGoodPolicies(Set.of());

  private record Entry(Path file, @Nullable Policy policy, @Nullable String error) {}

  private final SortedMap<String, Entry> entries = new TreeMap<>();
  private final List<String> problems = new ArrayList<>();

  private final Set<Path> paths;

  private LastGoodPolicies(Set<Path> paths) {
    this.paths = paths;
  }

  /** What is in force once the files read like this. */
  LastGoodPolicies after(Map<Path, List<Reading>> files) {
    LastGoodPolicies next = new LastGoodPolicies(Set.copyOf(files.keySet()));
    // A reading that is no known policy's may be any of them, damaged or renamed.
    Map<Path, String> damagedFiles = new HashMap<>();
    // Likewise, a new file that cannot be read may be any file that has just gone, renamed.
    List<Path> unreadableNewFiles = new ArrayList<>();
    files.forEach(
        (file, readings) -> {
          for (Reading reading : readings) {
            if (reading instanceof Reading.Valid valid) {
              Policy policy = valid.policy();
              next.add(policy.name(), new Entry(file, numbered(policy), null), this);
            } else if (reading instanceof Reading.Invalid invalid) {
              String name = invalid.name();
              Policy good = name == null ? null : policyNamed(name);
              String error = invalid.summary(Problem::toString);
              invalid.problems().forEach(problem -> next.problems.add(problem.toString()));
              if (name != null) {
                next.add(name, new Entry(file, good, error), this);
              } else if (!paths.contains(file)) {
                unreadableNewFiles.add(file);
              }
              if (good == null) {
                damagedFiles.putIfAbsent(file, error);
              }
            }
          }
        });
    entries.forEach(
        (name, entry) -> {
          boolean renamed = !files.containsKey(entry.file()) && !unreadableNewFiles.isEmpty();
          Path file = renamed ? unreadableNewFiles.get(0) : entry.file();
          String damage = damagedFiles.get(file);
          if (damage != null && entry.policy() != null) {
            next.entries.putIfAbsent(name, new Entry(file, entry.policy(), damage));
          }
        });
    return next;
  }

  List<Policy> policies() {
    return entries.values().stream().map(Entry::policy).filter(Objects::nonNull).toList();
  }

  long bytes() {
    return policies().stream().mapToLong(Footprint::of).sum();
  }

  Map<String, String> errors() {
    Map<String, String> errors = new HashMap<>();
    entries.forEach(
        (name, entry) -> {
          if (entry.error() != null) {
            errors.put(name, entry.error());
          }
        });
    return errors;
  }

  /** Every error, one to a line, also those of text that belongs to no policy. */
  List<String> problems() {
    return problems;
  }

  private void add(String name, Entry entry, LastGoodPolicies last) {
    Entry first = entries.putIfAbsent(name, entry);
    if (first == null) {
      return;
    }
    String error = entry.error();
    if (error == null) {
      error = entry.file() + ": metadata.name: " + first.file() + " has a policy " + name + " too";
      problems.add(error);
    }
    entries.put(name, new Entry(first.file(), last.policyNamed(name), error));
  }

  /** As in a cluster, the generation rises with each change, though a file seldom states one. */
  private Policy numbered(Policy read) {
    Policy last = policyNamed(read.name());
    if (last == null || read.generation() > last.generation()) {
      return read;
    }
    boolean unchanged = read.withGeneration(last.generation()).equals(last);
    return unchanged ? last : read.withGeneration(last.generation() + 1);
  }

  @Nullable Policy policyNamed(String name) {
    Entry entry = entries.get(name);
    return entry == null ? null : entry.policy();
  }
}
