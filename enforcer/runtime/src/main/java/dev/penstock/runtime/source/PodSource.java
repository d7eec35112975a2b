package dev.penstock.runtime.source;

import dev.penstock.engine.time.Clock;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import dev.penstock.wire.NamespaceConfig;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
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

  /** With a damaged volume, how long the application's start may wait for the API server. */
  private static final Duration FIRST_LIST_TIMEOUT = Duration.ofSeconds(3);

  /** Longer than the kubelet takes to fill a volume, and shorter than the startup probe allows. */
  private static final Duration CONFIG_MAP_TIMEOUT = Duration.ofSeconds(100);

  private final PodEnvironment pod;
  private final SerialExecutor controlThread;
  private final Clock clock;
  private final Consumer<ActivePolicies> consumer;
  private final NamespaceConfigFiles files;
  private final ConfigMapWatch watch;
  private final PodPolicies policies = new PodPolicies();
  private final CompletableFuture<Void> loaded = new CompletableFuture<>();

  private @Nullable NamespaceConfig config;

  private FileVersion labelsVersion = FileVersion.MISSING;
  private FileVersion mountedVersion = FileVersion.MISSING;
  private long lastActivityNanos;
  private boolean following;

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
    } else {
      awaitConfigMap();
    }
    return loaded;
  }

  /**
   * Being ready must mean enforcing. The operator writes a ConfigMap wherever there is an enforcer,
   * so a missing one does not mean that there are no policies.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void awaitConfigMap() {
    follow();
    clock.after(
        CONFIG_MAP_TIMEOUT.toNanos(),
        () -> failStart("is missing; is the operator running, and does it watch this namespace?"));
    watch
        .firstAttempt()
        .completeOnTimeout(null, FIRST_LIST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .thenRunAsync(this::requireReadableVolume, controlThread);
  }

  private void requireReadableVolume() {
    if (config == null && files.isMounted()) {
      applyAndSave(files.readMounted());
      failStart("cannot be read, and there is no earlier version to enforce");
    } else if (config == null) {
      LOG.log(
          Level.WARNING, "Not ready until the ConfigMap " + NamespaceConfig.CONFIG_MAP + " comes");
    }
  }

  /** Does nothing once the first policies are in force. */
  private void failStart(String why) {
    loaded.completeExceptionally(
        new StartException("the ConfigMap " + NamespaceConfig.CONFIG_MAP + " " + why));
  }

  @Override
  public void startWatching() {
    follow();
    saveCopy();
  }

  private void follow() {
    if (!following) {
      following = true;
      watch.start();
      controlThread.every(POLL, this::poll);
    }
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
    policies.setLabels(pod.labels());
  }

  private void applyAndSave(@Nullable NamespaceConfig next) {
    if (next != null && !next.equals(config)) {
      readEntries(next);
      publish();
      saveCopy();
    }
  }

  private void readEntries(@Nullable NamespaceConfig next) {
    if (next != null) {
      policies.update(next.policies());
      config = next;
    }
  }

  private void publish() {
    if (config != null) {
      consumer.accept(policies.active(config));
      loaded.complete(null);
    }
  }

  private void saveCopy() {
    if (config != null) {
      files.writeCopy(
          new NamespaceConfig(
              policies.goodJson(), config.readyPods(), config.pausedPools(), config.operator()));
    }
  }
}
