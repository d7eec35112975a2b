package dev.penstock.runtime.source;

import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.read.PolicyFiles;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import dev.penstock.runtime.settings.StartException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The policies of a file or folder.
 *
 * <p>A change counts once the files have been still for a moment. An editor may move a file away
 * before it writes the new one, and what lies between must not pass for a deletion, which would
 * refill every bucket.
 */
public final class FileSource implements PolicySource {
  private static final System.Logger LOG = System.getLogger(FileSource.class.getName());

  private static final Duration POLL = Duration.ofMillis(700);
  private static final Duration DEBOUNCE = Duration.ofMillis(100);
  private static final long POLLS_IN_A_TICK = FileVersion.TICK_MILLIS / POLL.toMillis() + 1;

  private final FromFiles settings;
  private final boolean hasStore;
  private final SerialExecutor controlThread;
  private final Consumer<ActivePolicies> consumer;

  private Map<Path, FileVersion> seen = Map.of();
  private long pollsSinceChange;
  // Each file's version as of its readings; absent if the file may have changed under that version.
  private Map<Path, FileVersion> versionsRead = Map.of();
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
  }

  @Override
  public CompletableFuture<Void> load() {
    try {
      seen = versions();
    } catch (IOException e) {
      throw new StartException(settings.path() + ": " + PolicyFiles.why(e), e);
    }
    readings = read(seen);
    lastGood = lastGood.after(readings);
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
    Duration pause = POLL;
    try {
      pause = poll() ? POLL : DEBOUNCE;
    } catch (IOException e) {
      seen = Map.of();
      warn(List.of(unreadable(settings.path(), e).toString()));
    } finally {
      controlThread.after(pause, this::pollAndReschedule);
    }
  }

  /** Returns false while the files are moving. */
  boolean poll() throws IOException {
    Map<Path, FileVersion> now = versions();
    if (!now.equals(seen)) {
      seen = now;
      pollsSinceChange = 0;
      return false;
    }
    pollsSinceChange++;
    if (!now.equals(versionsRead) || now.size() != readings.size()) {
      Map<Path, List<Reading>> next = read(now);
      if (!now.equals(versions())) {
        versionsRead = Map.of();
        return false;
      }
      if (!next.equals(readings)) {
        readings = next;
        lastGood = lastGood.after(readings);
        publish();
      }
    }
    return true;
  }

  private Map<Path, FileVersion> versions() throws IOException {
    Map<Path, FileVersion> versions = new LinkedHashMap<>();
    for (Path file : PolicyFiles.in(settings.path())) {
      versions.put(file, FileVersion.of(file));
    }
    return versions;
  }

  private Map<Path, List<Reading>> read(Map<Path, FileVersion> versions) {
    Map<Path, List<Reading>> next = new LinkedHashMap<>();
    Map<Path, FileVersion> stable = new LinkedHashMap<>();
    versions.forEach(
        (file, version) -> {
          // A time in the future stays fresh, but a version that has stood for a tick is past it.
          boolean fresh = version.isFresh() && pollsSinceChange <= POLLS_IN_A_TICK;
          try {
            next.put(
                file, version.equals(versionsRead.get(file)) ? readings.get(file) : read(file));
            if (!fresh) {
              stable.put(file, version);
            }
          } catch (IOException e) {
            next.put(file, List.of(new Reading.Invalid(null, 0, List.of(unreadable(file, e)))));
          }
        });
    versionsRead = stable;
    return next;
  }

  private List<Reading> read(Path file) throws IOException {
    return PolicyReader.read(file).stream().map(reading -> checkPools(file, reading)).toList();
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
