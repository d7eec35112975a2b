package dev.penstock.operator.status;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Connects the rest of the operator to the Operator SDK: reads its cache of policies, asks it to
 * reconcile one, and reports each change of a spec.
 *
 * <p>It sees every event before the SDK filters and merges them. A reconciler alone would miss a
 * policy that is deleted and created again quickly, or while the watch is down.
 */
public final class PolicyEventSource extends SimpleInboundEventSource<ThrottlePolicy>
    implements ResourceEventAware<ThrottlePolicy> {
  private final Consumer<String> republish;
  private volatile @Nullable IndexerResourceCache<ThrottlePolicy> cache;

  /** {@code republish} gets the namespace of each policy that is created, edited or deleted. */
  public PolicyEventSource(Consumer<String> republish) {
    super("policies");
    this.republish = republish;
  }

  void attachTo(IndexerResourceCache<ThrottlePolicy> primary) {
    cache = primary;
  }

  /**
   * Complete only once the SDK has started. An index would briefly lack a policy that is being
   * updated. The second look-up drops a deleted policy that the SDK remembers from a status write.
   */
  public List<ThrottlePolicy> in(String namespace) {
    return cache()
        .list(namespace)
        .flatMap(policy -> cache().get(ResourceID.fromResource(policy)).stream())
        .toList();
  }

  public List<ThrottlePolicy> all() {
    return cache().list().toList();
  }

  public long count(boolean ready) {
    return cache().list(policy -> ReadyCondition.isTrue(PolicyStatus.of(policy)) == ready).count();
  }

  Optional<ThrottlePolicy> get(String namespace, String name) {
    return cache().get(new ResourceID(name, namespace));
  }

  public void reconcile(String namespace, String name) {
    propagateEvent(new ResourceID(name, namespace));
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
    republish.accept(policy.getMetadata().getNamespace());
  }

  private IndexerResourceCache<ThrottlePolicy> cache() {
    return Objects.requireNonNull(cache, "the reconciler is not registered");
  }
}
