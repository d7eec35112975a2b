package dev.penstock.operator.pool;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The API server's conditional writes, with what no real one does on request: a write times out for
 * its sender and lands when the test says so. Watch events, too, wait to be delivered.
 */
final class UnreliableApi implements HoldApi {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  private record Change(ThrottleHold hold, boolean deleted) {}

  private static final class Subscription {
    int seen;
    Watcher<ThrottleHold> observer;
  }

  final Map<String, ThrottleHold> holds = new TreeMap<>();
  final List<Supplier<?>> lateWrites = new ArrayList<>();
  ConfigMap commits;
  BooleanSupplier delaysNextWrite = () -> false;
  boolean refusesHolds;

  /** Runs before each write, where the writer might be frozen while others go on. */
  Runnable beforeWrite = () -> {};

  private final List<Change> history = new ArrayList<>();
  private final List<Subscription> watches = new ArrayList<>();
  private long version;

  void deliverEvents() {
    for (Subscription watch : List.copyOf(watches)) {
      while (watch.seen < history.size() && watches.contains(watch)) {
        Change event = history.get(watch.seen++);
        watch.observer.eventReceived(
            event.deleted() ? Watcher.Action.DELETED : Watcher.Action.MODIFIED, event.hold());
      }
    }
  }

  void land(int lateWrite) {
    try {
      var _ = lateWrites.remove(lateWrite).get();
    } catch (KubernetesClientException conflict) {
      // Its sender is no longer listening.
    }
  }

  @Override
  public ConfigMap readCommitRecord() {
    return commits;
  }

  @Override
  public ConfigMap writeCommitRecord(ConfigMap next) {
    return perform(() -> commits = replacing(commits, next));
  }

  @Override
  public Listing list(Map<String, ThrottleHold> known) {
    return new Listing(List.copyOf(holds.values()), Integer.toString(history.size()));
  }

  @Override
  public ThrottleHold read(String name) {
    return holds.get(name);
  }

  @Override
  public ThrottleHold write(ThrottleHold hold) {
    if (refusesHolds) {
      throw new KubernetesClientException("over quota");
    }
    return perform(
        () -> {
          ThrottleHold written = replacing(holds.get(hold.name()), hold);
          holds.put(hold.name(), written);
          history.add(new Change(written, false));
          return written;
        });
  }

  @Override
  public void delete(ThrottleHold hold) {
    perform(
        () -> {
          if (holds.containsKey(hold.name())) {
            requireSameVersion(holds.get(hold.name()), hold);
            history.add(new Change(holds.remove(hold.name()), true));
          }
          return hold;
        });
  }

  @Override
  public Watch watch(String fromVersion, Watcher<ThrottleHold> observer) {
    var watch = new Subscription();
    watch.seen = Integer.parseInt(fromVersion);
    watch.observer = observer;
    watches.add(watch);
    return () -> watches.remove(watch);
  }

  private <T> T perform(Supplier<T> write) {
    beforeWrite.run();
    if (delaysNextWrite.getAsBoolean()) {
      lateWrites.add(write);
      throw new KubernetesClientException("timed out");
    }
    return write.get();
  }

  private <T extends HasMetadata> T replacing(T current, T next) {
    requireSameVersion(current, next);
    T written = JSON.clone(next);
    written.getMetadata().setResourceVersion(Long.toString(++version));
    written
        .getMetadata()
        .setUid(current == null ? "uid" + version : current.getMetadata().getUid());
    return written;
  }

  private static void requireSameVersion(HasMetadata current, HasMetadata next) {
    String found = current == null ? null : current.getMetadata().getResourceVersion();
    if (!Objects.equals(found, next.getMetadata().getResourceVersion())) {
      throw new KubernetesClientException("conflict");
    }
  }
}
