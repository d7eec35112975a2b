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
  private static final Duration STILLNESS = Duration.ofMillis(100);
  private static final long POLLS_IN_A_TICK = FileVersion.TICK_MILLIS / POLL.toMillis() + 1;

  private final FromFiles settings;
  private final boolean hasStore;
  private final SerialExecutor keeper;
  private final Consumer<ActivePolicies> consumer;

  private Map<Path, FileVersion> seen = Map.of();
  private long pollsSinceChange;
  // Each file's stamp as of its readings; absent if the file may have changed under that stamp.
  private Map<Path, FileVersion> settled = Map.of();
  private Map<Path, List<Reading>> readings = Map.of();
  private LastGoodPolicies lastGood = LastGoodPolicies.NONE;
  private List<String> logged = List.of();

  public FileSource(
      FromFiles settings,
      boolean hasStore,
      SerialExecutor keeper,
      Consumer<ActivePolicies> consumer) {
    this.settings = settings;
    this.hasStore = hasStore;
    this.keeper = keeper;
    this.consumer = consumer;
  }

  @Override
  public CompletableFuture<Void> load() {
    try {
      seen = stamps();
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
  @SuppressWarnings("FutureReturnValueIgnored")
  public void follow() {
    Duration pause = POLL;
    try {
      pause = poll() ? POLL : STILLNESS;
    } catch (IOException e) {
      seen = Map.of();
      warn(List.of(unreadable(settings.path(), e).toString()));
    } finally {
      keeper.after(pause, this::follow);
    }
  }

  /** Returns false while the files are moving. */
  boolean poll() throws IOException {
    Map<Path, FileVersion> now = stamps();
    if (!now.equals(seen)) {
      seen = now;
      pollsSinceChange = 0;
      return false;
    }
    pollsSinceChange++;
    if (!now.equals(settled) || now.size() != readings.size()) {
      Map<Path, List<Reading>> next = read(now);
      if (!now.equals(stamps())) {
        settled = Map.of();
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

  private Map<Path, FileVersion> stamps() throws IOException {
    Map<Path, FileVersion> stamps = new LinkedHashMap<>();
    for (Path file : PolicyFiles.in(settings.path())) {
      stamps.put(file, FileVersion.of(file));
    }
    return stamps;
  }

  private Map<Path, List<Reading>> read(Map<Path, FileVersion> stamps) {
    Map<Path, List<Reading>> next = new LinkedHashMap<>();
    Map<Path, FileVersion> trusted = new LinkedHashMap<>();
    stamps.forEach(
        (file, stamp) -> {
          // A time in the future stays fresh, but a stamp that has stood for a tick is past it.
          boolean fresh = stamp.isFresh() && pollsSinceChange <= POLLS_IN_A_TICK;
          try {
            next.put(file, stamp.equals(settled.get(file)) ? readings.get(file) : read(file));
            if (!fresh) {
              trusted.put(file, stamp);
            }
          } catch (IOException e) {
            next.put(file, List.of(new Reading.Invalid(null, 0, List.of(unreadable(file, e)))));
          }
        });
    settled = trusted;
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
