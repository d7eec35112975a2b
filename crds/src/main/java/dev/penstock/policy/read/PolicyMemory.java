package dev.penstock.policy.read;

import dev.penstock.policy.Policy;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what is kept from one reading of a set of files or entries.
 *
 * <p>Policies in force may take {@link #LIMIT}, and so may the new versions that are read beside
 * them. Past that, the change that adds most is refused: its reading is replaced, in its list, by
 * an invalid one. A policy that has not changed takes nothing more, and is never refused.
 */
public final class PolicyMemory {
  /** Twice this, and the parser, are about a quarter of the heap. */
  public static final long LIMIT = Runtime.getRuntime().maxMemory() / 10;

  /** Errors, and apart from them warnings. */
  private static final long MAX_PROBLEMS = Math.max(1000, LIMIT >> 14);

  static final String TOO_MANY_ERRORS = "there are too many errors, so the rest was not read";

  private static final String NO_ROOM = "does not fit in memory: ";

  private record Change(
      String source, List<Reading> readings, int index, long bytes, long growth) {}

  private final long limit;
  private final ToLongFunction<Policy> footprint;
  private final Function<String, @Nullable Policy> inForce;
  private final Queue<Change> changes =
      new PriorityQueue<>(Comparator.comparingLong(Change::growth).reversed());
  private long bytesOfChanges;
  private long errors;
  private long warnings;

  /** For an enforcer, given what it has in force. */
  public PolicyMemory(Function<String, @Nullable Policy> inForceByName) {
    this(LIMIT, Footprint::of, inForceByName);
  }

  private PolicyMemory(
      long limit, ToLongFunction<Policy> footprint, Function<String, @Nullable Policy> inForce) {
    this.limit = limit;
    this.footprint = footprint;
    this.inForce = inForce;
  }

  /** For a command, which has the heap to itself, and may read the policies of a whole cluster. */
  static PolicyMemory forCommand() {
    return new PolicyMemory(Runtime.getRuntime().maxMemory() / 3, Footprint::ofParsed, _ -> null);
  }

  static PolicyMemory unlimited() {
    return new PolicyMemory(Long.MAX_VALUE, _ -> 0, _ -> null);
  }

  /** Whether more room might make this reading go away. */
  public static boolean isRefusal(Reading reading) {
    String cause =
        reading instanceof Reading.Invalid invalid ? invalid.problems().getFirst().cause() : "";
    return cause.startsWith(NO_ROOM) || cause.equals(TOO_MANY_ERRORS);
  }

  /** Appends a reading to those of its source. */
  public void add(String source, List<Reading> readings, Reading reading) {
    switch (reading) {
      case Reading.Valid valid -> add(source, readings, valid);
      case Reading.Invalid(var name, long generation, var problems) -> {
        var invalid = new Reading.Invalid(name, generation, within(errors, problems));
        errors += invalid.problems().size();
        readings.add(invalid);
      }
    }
  }

  private void add(String source, List<Reading> readings, Reading.Valid valid) {
    Policy policy = valid.policy();
    Policy last = inForce.apply(policy.name());
    Policy same = last == null ? null : last.withGeneration(policy.generation());
    List<Problem> kept = within(warnings, valid.warnings());
    warnings += kept.size();
    if (same != null && same.equals(policy)) {
      readings.add(new Reading.Valid(same, kept, valid.namespace(), valid.line()));
      return;
    }
    long bytes = footprint.applyAsLong(policy);
    long growth = bytes - (last == null ? 0 : footprint.applyAsLong(last));
    changes.add(new Change(source, readings, readings.size(), bytes, growth));
    readings.add(new Reading.Valid(policy, kept, valid.namespace(), valid.line()));
    bytesOfChanges += bytes;
    while (bytesOfChanges > limit) {
      refuse(changes.remove());
    }
  }

  /**
   * Refuses changes if the policies in force would take too much with them, which they may because
   * of last good versions.
   *
   * @return whether it refused any, so that the caller has to work out again what is in force
   */
  public boolean refuseToFit(long bytesInForce) {
    boolean refused = false;
    for (long excess = bytesInForce - limit; excess > 0 && !changes.isEmpty(); refused = true) {
      Change largest = changes.remove();
      excess -= largest.growth();
      refuse(largest);
    }
    return refused;
  }

  /** Drops a source's later readings. */
  @SuppressWarnings("ReferenceEquality")
  public void keepOnly(List<Reading> readings, int count) {
    changes.removeIf(change -> change.readings() == readings && change.index() >= count);
    bytesOfChanges = changes.stream().mapToLong(Change::bytes).sum();
    while (readings.size() > count) {
      switch (readings.removeLast()) {
        case Reading.Valid valid -> warnings -= valid.warnings().size();
        case Reading.Invalid invalid -> errors -= invalid.problems().size();
      }
    }
  }

  long errorCount() {
    return errors;
  }

  boolean hasTooManyErrors() {
    return errors > MAX_PROBLEMS;
  }

  private void refuse(Change change) {
    var valid = (Reading.Valid) change.readings().get(change.index());
    String cause =
        NO_ROOM
            + "it needs %d KiB, and all policies together may have %d KiB; make them smaller, or raise the memory limit"
                .formatted(change.bytes() >> 10, limit >> 10);
    var problem = new Problem(change.source(), valid.line(), "spec", cause);
    Policy policy = valid.policy();
    change
        .readings()
        .set(
            change.index(),
            new Reading.Invalid(policy.name(), policy.generation(), List.of(problem)));
    bytesOfChanges -= change.bytes();
    warnings -= valid.warnings().size();
    errors++;
  }

  /** Once there are too many problems, each reading keeps only its first. */
  private static List<Problem> within(long soFar, List<Problem> problems) {
    return soFar > MAX_PROBLEMS && !problems.isEmpty() ? List.of(problems.getFirst()) : problems;
  }
}
