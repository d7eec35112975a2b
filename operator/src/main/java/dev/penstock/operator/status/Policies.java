package dev.penstock.operator.status;

import dev.penstock.operator.resources.ThrottlePolicy;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The Operator SDK's copy of all policies, and the way to ask it for a reconciliation. */
public final class Policies {
  private static final String BY_NAMESPACE = "penstock-namespace";

  private final SimpleInboundEventSource<ThrottlePolicy> requests =
      new SimpleInboundEventSource<>("requests");
  private volatile @Nullable IndexerResourceCache<ThrottlePolicy> cache;

  EventSource<?, ThrottlePolicy> attachTo(IndexerResourceCache<ThrottlePolicy> primary) {
    primary.addIndexer(BY_NAMESPACE, policy -> List.of(policy.getMetadata().getNamespace()));
    cache = primary;
    return requests;
  }

  /** Complete only once the SDK has started. */
  public List<ThrottlePolicy> in(String namespace) {
    return cache().byIndex(BY_NAMESPACE, namespace);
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

  private IndexerResourceCache<ThrottlePolicy> cache() {
    return Objects.requireNonNull(cache, "the reconciler is not registered");
  }
}
