package dev.penstock.runtime.source;

import static dev.penstock.runtime.source.FileChanges.POLL_MILLIS;

import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.read.PolicyFiles;
import dev.penstock.policy.read.PolicyMemory;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.runtime.source.FileChanges.Seen;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The policies of a file or folder.
 *
 * <p>A change counts once the files have been still for a moment. An editor may move a file away
 * before it writes the new one, and what lies between must not pass for a deletion, which would
 * refill every bucket. A file that is never still keeps its last readings, and delays the others
 * only a little.
 */
public final class FileSource implements PolicySource {
  private static final System.Logger LOG = System.getLogger(FileSource.class.getName());

  private static final long DEBOUNCE_MILLIS = 100;
  private static final long LONGEST_WAIT_FOR_OTHERS_MILLIS = 300;

  private final FromFiles settings;
  private final boolean hasStore;
  private final SerialExecutor controlThread;
  private final Consumer<ActivePolicies> consumer;

  private final FileChanges changes;
  private long pauseMillis = POLL_MILLIS;

  // Each file's version as of its readings; absent if the file has to be read again.
  private final Map<Path, FileVersion> versionsRead = new HashMap<>();
  private Map<Path, List<Reading>> readings = Map.of();
  private LastGoodPolicies lastGood = LastGoodPolicies.NONE;
  private List<String> logged = List.of();

  public FileSource(
      FromFiles settings,
      boolean hasStore,
      SerialExecutor controlThread,
      Consumer<ActivePolicies> consumer) {
    this.settings = settings;
    this.hasStore = hasStore;
    this.controlThread = controlThread;
    this.consumer = consumer;
    changes = new FileChanges(settings.path());
  }

  @Override
  public CompletableFuture<Void> load() {
    var memory = new PolicyMemory(lastGood::policyNamed);
    Map<Path, List<Reading>> first = new LinkedHashMap<>();
    try {
      changes.poll(Set.of(), 0).forEach(seen -> first.put(seen.file(), read(seen, memory)));
    } catch (IOException e) {
      throw new StartException(settings.path() + ": " + PolicyFiles.why(e), e);
    }
    adopt(first, memory);
    if (!lastGood.problems().isEmpty()) {
      throw new StartException(String.join("\n", lastGood.problems()));
    }
    if (lastGood.policies().isEmpty() && !Files.isDirectory(settings.path())) {
      throw new StartException(settings.path() + ": holds no ThrottlePolicy");
    }
    publish();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void startWatching() {
    pollAndReschedule();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void pollAndReschedule() {
    try {
      poll();
    } catch (IOException e) {

      pauseMillis = POLL_MILLIS;
      warn(List.of(unreadable(settings.path(), e).toString()));
    } finally {
      controlThread.after(Duration.ofMillis(pauseMillis), this::pollAndReschedule);
    }
  }

  void poll() throws IOException {
    Collection<Seen> files = changes.poll(readings.keySet(), pauseMillis);
    boolean allStill = files.stream().allMatch(Seen::isStill);
    pauseMillis = allStill ? POLL_MILLIS : DEBOUNCE_MILLIS;
    List<Seen> due = files.stream().filter(this::isDue).toList();
    boolean overdue = due.stream().anyMatch(this::isOverdue);
    if (due.isEmpty() || !(allStill || overdue)) {
      return;
    }
    var memory = new PolicyMemory(lastGood::policyNamed);
    Map<Path, List<Reading>> next = new LinkedHashMap<>();
    for (Seen seen : files) {
      List<Reading> latest = isDue(seen) ? readAgain(seen, memory) : keep(seen.file(), memory);
      if (latest != null) {
        next.put(seen.file(), latest);
      }
    }
    if (!overdue && changes.changedSincePoll(readings.keySet())) {
      due.forEach(seen -> versionsRead.remove(seen.file()));
      pauseMillis = DEBOUNCE_MILLIS;
    } else if (adopt(next, memory)) {
      publish();
    }
  }

  private boolean isDue(Seen seen) {
    return seen.isStill() && !seen.version().equals(versionsRead.get(seen.file()));
  }

  private boolean isOverdue(Seen seen) {
    return seen.stillMillis() >= LONGEST_WAIT_FOR_OTHERS_MILLIS;
  }

  /** Null if the file is deleted. If it changes while it is read, its last readings stand. */
  private @Nullable List<Reading> readAgain(Seen seen, PolicyMemory memory) {
    if (seen.version().equals(FileVersion.DELETED)) {
      return null;
    }
    List<Reading> read = read(seen, memory);
    if (FileVersion.of(seen.file()).equals(seen.version())) {
      return read;
    }
    memory.keepOnly(read, 0);
    versionsRead.remove(seen.file());
    return keep(seen.file(), memory);
  }

  /** A file's last readings, which take their part of the memory; null if it has none. */
  private @Nullable List<Reading> keep(Path file, PolicyMemory memory) {
    List<Reading> last = readings.get(file);
    if (last == null) {
      return null;
    }
    List<Reading> kept = new ArrayList<>();
    last.forEach(reading -> memory.add(file.toString(), kept, reading));
    return kept;
  }

  private List<Reading> read(Seen seen, PolicyMemory memory) {
    Path file = seen.file();
    versionsRead.remove(file);
    try {
      List<Reading> read = PolicyReader.read(file, memory);
      if (!seen.mayChangeUnseen()) {
        versionsRead.put(file, seen.version());
      }
      return read;
    } catch (IOException e) {
      List<Reading> failure = new ArrayList<>();
      memory.add(
          file.toString(), failure, new Reading.Invalid(null, 0, List.of(unreadable(file, e))));
      return failure;
    }
  }

  /** Returns whether anything is different. */
  private boolean adopt(Map<Path, List<Reading>> read, PolicyMemory memory) {
    Map<Path, List<Reading>> next = new LinkedHashMap<>();
    LastGoodPolicies good;
    do {
      read.forEach(
          (file, all) -> next.put(file, all.stream().map(one -> checkPools(file, one)).toList()));
      good = lastGood.after(next);
    } while (memory.refuseToFit(good.bytes()));
    versionsRead.keySet().retainAll(next.keySet());
    if (good.bytes() < lastGood.bytes() || good.problems().size() < lastGood.problems().size()) {
      // What was refused may fit now.
      next.forEach(
          (file, all) -> {
            if (all.stream().anyMatch(PolicyMemory::isRefusal)) {
              versionsRead.remove(file);
            }
          });
    }
    if (next.equals(readings)) {
      return false;
    }
    readings = next;
    lastGood = good;
    return true;
  }

  private Reading checkPools(Path file, Reading reading) {
    if (settings.state() == null && reading instanceof Reading.Valid valid) {
      Policy policy = valid.policy();
      for (int i = 0; i < policy.limits().size(); i++) {
        if (policy.limits().get(i).rule() instanceof PoolSpec) {
          String cause = "a pool needs a folder for its ledger: start with --state DIR";
          Problem problem =
              new Problem(file.toString(), valid.line(), "spec.limits[" + i + "].pool", cause);
          return new Reading.Invalid(policy.name(), policy.generation(), List.of(problem));
        }
      }
    }
    return reading;
  }

  private void publish() {
    List<Policy> policies = lastGood.policies();
    Map<String, Integer> pods =
        policies.stream().collect(Collectors.toMap(Policy::name, policy -> settings.pods()));
    consumer.accept(
        new ActivePolicies(policies, Map.of(), lastGood.errors(), pods, Set.of(), null));
    warn(warnings());
  }

  private List<String> warnings() {
    List<String> lines = new ArrayList<>();
    lastGood.problems().forEach(problem -> lines.add("Not applied: " + problem));
    for (Reading reading : readings.values().stream().flatMap(List::stream).toList()) {
      if (reading instanceof Reading.Valid valid) {
        valid.warnings(hasStore).forEach(warning -> lines.add(warning.toString()));
      }
    }
    if (lastGood.policies().isEmpty()) {
      lines.add(settings.path() + ": no policy is in force");
    }
    return lines;
  }

  /** Says each thing once, for as long as it stays true. */
  private void warn(List<String> lines) {
    Set<String> said = Set.copyOf(logged);
    lines.stream().filter(line -> !said.contains(line)).forEach(l -> LOG.log(Level.WARNING, l));
    logged = lines;
  }

  private static Problem unreadable(Path path, IOException e) {
    return new Problem(path.toString(), 1, "", "cannot be read: " + PolicyFiles.why(e));
  }
}
