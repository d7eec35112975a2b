package dev.penstock.operator.status;

import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The Operator SDK's copy of all policies, and the way to ask it for a reconciliation. */
public final class PolicyEventSource implements AutoCloseable {
  private final Requests requests = new Requests();
  private final Consumer<String> republish;
  private volatile @Nullable IndexerResourceCache<ThrottlePolicy> cache;

  // The SDK's own timer goes by the wall clock, and is late by as much as that steps back.
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, (task, pool) -> {});
  private final Map<ResourceID, Future<?>> planned = new ConcurrentHashMap<>();

  /** {@code republish} is given the namespace of each policy that is made, edited or deleted. */
  public PolicyEventSource(Consumer<String> republish) {
    this.republish = republish;
    timer.setRemoveOnCancelPolicy(true);
  }

  Requests attachTo(IndexerResourceCache<ThrottlePolicy> primary) {
    cache = primary;
    return requests;
  }

  /**
   * Complete only once the SDK has started. Not by an index: an object is missing from those for a
   * moment whenever it is updated, and a policy that is missing is taken from every pod.
   */
  public List<ThrottlePolicy> in(String namespace) {
    return cache().list(namespace).toList();
  }

  public List<ThrottlePolicy> all() {
    return cache().list().toList();
  }

  public Optional<ThrottlePolicy> get(String namespace, String name) {
    return cache().get(new ResourceID(name, namespace));
  }

  public void reconcile(String namespace, String name) {
    requests.propagateEvent(new ResourceID(name, namespace));
  }

  /** Takes the place of what was planned for this policy. */
  void reconcileAfter(ThrottlePolicy policy, Duration rest) {
    var id = ResourceID.fromResource(policy);
    Runnable ask = () -> requests.propagateEvent(id);
    Future<?> earlier =
        planned.put(id, timer.schedule(ask, rest.toMillis() + 1, TimeUnit.MILLISECONDS));
    if (earlier != null) {
      earlier.cancel(false);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private IndexerResourceCache<ThrottlePolicy> cache() {
    return Objects.requireNonNull(cache, "the reconciler is not registered");
  }

  /**
   * Also hears every event, before the SDK filters and merges them. The reconciler would miss a
   * policy that is deleted and made anew, if that happens quickly or while the watch is down.
   */
  final class Requests extends SimpleInboundEventSource<ThrottlePolicy>
      implements ResourceEventAware<ThrottlePolicy> {
    private Requests() {
      super("requests");
    }

    @Override
    public void onResourceCreated(ThrottlePolicy policy) {
      republish.accept(policy.getMetadata().getNamespace());
    }

    @Override
    public void onResourceUpdated(ThrottlePolicy after, ThrottlePolicy before) {
      ObjectMeta now = after.getMetadata();
      if (!now.getUid().equals(before.getMetadata().getUid())
          || !now.getGeneration().equals(before.getMetadata().getGeneration())) {
        republish.accept(now.getNamespace());
      }
    }

    @Override
    public void onResourceDeleted(ThrottlePolicy policy) {
      // A plan that is left finds no policy, and does nothing.
      planned.remove(ResourceID.fromResource(policy));
      republish.accept(policy.getMetadata().getNamespace());
    }
  }
}
