package dev.penstock.runtime.source;

import dev.penstock.engine.time.Clock;
import dev.penstock.policy.Policy;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pod's policies: those of the namespace's ConfigMap that select its labels.
 *
 * <p>The watch wins while it is connected. The mounted volume lags by a minute or so, and counts
 * only at the start and when it changes while the watch is down. Versions are told apart by their
 * content, since a restore of etcd turns counters back. Whatever is missing or damaged changes
 * nothing.
 */
public final class PodSource implements PolicySource {
  private static final System.Logger LOG = System.getLogger(PodSource.class.getName());

  /** The kubelet is far slower than this to change a volume. */
  private static final Duration POLL = Duration.ofSeconds(2);

  /** With nothing on disk, how long the application's start may wait for the API server. */
  private static final Duration FIRST_LIST_TIMEOUT = Duration.ofSeconds(3);

  private record Good(String json, String digest, Policy policy) {}

  private record Entry(String newestJson, @Nullable Good lastGood, @Nullable String error) {}

  private final PodEnvironment pod;
  private final SerialExecutor controlThread;
  private final Clock clock;
  private final Consumer<ActivePolicies> consumer;
  private final NamespaceConfigFiles files;
  private final ConfigMapWatch watch;

  private @Nullable NamespaceConfig config;
  private SortedMap<String, Entry> entries = new TreeMap<>();
  private Map<String, String> labels = Map.of();
  private FileVersion labelsVersion = FileVersion.MISSING;
  private FileVersion mountedVersion = FileVersion.MISSING;
  private long lastActivityNanos;

  /** The volume changed while the watch was connected, and the watch has been silent since. */
  private boolean volumeChangeSkipped;

  public PodSource(
      PodEnvironment pod,
      Vertx vertx,
      SerialExecutor controlThread,
      Clock clock,
      Consumer<ActivePolicies> consumer) {
    this.pod = pod;
    this.controlThread = controlThread;
    this.clock = clock;
    this.consumer = consumer;
    files = new NamespaceConfigFiles(pod);
    watch = new ConfigMapWatch(pod, vertx, controlThread, this::applyAndSave, this::onActivity);
  }

  @Override
  public CompletableFuture<Void> load() {
    try {
      readLabels();
    } catch (IOException e) {
      throw PodEnvironment.notInjected(e);
    }
    // The copy comes first in any case: it has the last good version of each policy.
    readEntries(files.readCopy());
    mountedVersion = files.mountedVersion();
    if (config == null || files.mountedIsNewerThanCopy()) {
      readEntries(files.readMounted());
    }
    if (config != null) {
      publish();
      return CompletableFuture.completedFuture(null);
    }
    watch.start();
    return watch
        .firstAttempt()
        .completeOnTimeout(null, FIRST_LIST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .thenRunAsync(this::requirePoliciesIfAny, controlThread);
  }

  /**
   * With no ConfigMap there is nothing to enforce. With one, being ready must mean enforcing it.
   */
  private void requirePoliciesIfAny() {
    if (config == null && files.isMounted()) {
      applyAndSave(files.readMounted());
      if (config == null) {
        throw new StartException(
            "the ConfigMap "
                + NamespaceConfig.CONFIG_MAP
                + " cannot be read, and there is no earlier version to enforce");
      }
    }
  }

  @Override
  public void startWatching() {
    watch.start();
    saveCopy();
    controlThread.every(POLL, this::poll);
  }

  @Override
  public void close() {
    watch.close();
  }

  private void poll() {
    FileVersion version = files.mountedVersion();
    if (!version.equals(mountedVersion)) {
      mountedVersion = version;
      volumeChangeSkipped = watch.isConnected();
      if (volumeChangeSkipped) {
        // Otherwise a restart would prefer the volume, which lags, for being newer.
        saveCopy();
      } else {
        applyAndSave(files.readMounted());
      }
    }
    // A watch that is cut off silently looks connected. By now the volume has caught up.
    if (volumeChangeSkipped
        && clock.nanos() - lastActivityNanos >= ApiServerClient.IDLE_TIMEOUT.toNanos()) {
      volumeChangeSkipped = false;
      applyAndSave(files.readMounted());
    }
    if (!FileVersion.of(pod.labelsFile()).equals(labelsVersion)) {
      try {
        readLabels();
        publish();
      } catch (IOException e) {
        LOG.log(Level.WARNING, "Keeping the pod's last labels: " + e);
      }
    }
  }

  private void onActivity() {
    lastActivityNanos = clock.nanos();
    volumeChangeSkipped = false;
  }

  private void readLabels() throws IOException {
    labelsVersion = FileVersion.of(pod.labelsFile());
    labels = pod.labels();
  }

  private void applyAndSave(@Nullable NamespaceConfig next) {
    if (next != null && !next.equals(config)) {
      readEntries(next);
      publish();
      saveCopy();
    }
  }

  private void readEntries(@Nullable NamespaceConfig next) {
    if (next == null) {
      return;
    }
    SortedMap<String, Entry> read = new TreeMap<>();
    next.policies().forEach((name, json) -> read.put(name, read(name, json, entries.get(name))));
    entries = read;
    config = next;
  }

  private static Entry read(String name, String json, @Nullable Entry last) {
    if (last != null && last.newestJson().equals(json)) {
      return last;
    }
    String error = "the entry does not hold this one policy";
    List<Reading> readings = PolicyReader.read(NamespaceConfig.entryOf(name), json);
    Reading reading = readings.size() == 1 ? readings.get(0) : null;
    if (reading instanceof Reading.Valid valid && valid.policy().name().equals(name)) {
      return new Entry(json, new Good(json, NamespaceConfig.digestOf(json), valid.policy()), null);
    } else if (reading instanceof Reading.Invalid invalid) {
      error = invalid.problems().stream().map(Problem::message).collect(Collectors.joining("; "));
    }
    LOG.log(Level.WARNING, "Not applying policy=" + name + ": " + error);
    return new Entry(json, last == null ? null : last.lastGood(), error);
  }

  private void publish() {
    if (config == null) {
      return;
    }
    List<Policy> selecting = new ArrayList<>();
    Map<String, String> digests = new HashMap<>();
    Map<String, String> errors = new HashMap<>();
    entries.forEach(
        (name, entry) -> {
          Good good = entry.lastGood();
          if (good != null && good.policy().selector().selects(labels)) {
            selecting.add(good.policy());
            digests.put(name, good.digest());
          }
          // Whom an unreadable version selects is not known, so it may be this pod.
          if (entry.error() != null) {
            errors.put(name, entry.error());
          }
        });
    consumer.accept(
        new ActivePolicies(
            selecting,
            digests,
            errors,
            config.readyPods(),
            config.pausedPools(),
            config.operator()));
  }

  private void saveCopy() {
    if (config == null) {
      return;
    }
    Map<String, String> good = new HashMap<>();
    entries.forEach(
        (name, entry) ->
            good.put(
                name, entry.lastGood() == null ? entry.newestJson() : entry.lastGood().json()));
    files.writeCopy(
        new NamespaceConfig(good, config.readyPods(), config.pausedPools(), config.operator()));
  }
}
