package dev.penstock.operator.status;

import dev.penstock.operator.kube.CachedKind;
import dev.penstock.operator.kube.PagedList;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.controller.ControllerEventSource;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Connects the rest of the operator to the Operator SDK: gives it the store for policies, asks it
 * to reconcile one, and reports each change of a spec.
 *
 * <p>It sees every change before the SDK filters and merges them. A reconciler alone would miss a
 * policy that is deleted and created again quickly, or while the watch is down.
 */
public final class PolicyEventSource {
  private record Controller(
      ControllerEventSource<ThrottlePolicy> watch,
      SimpleInboundEventSource<ThrottlePolicy> requests) {}

  private final WatchScope scope;
  private final NamespaceBudget budget;
  private final Consumer<String> republish;
  private final ResourceCache<ThrottlePolicy> cache;

  /** By part of the scope. */
  private final Map<String, Controller> controllers = new ConcurrentHashMap<>();

  /** {@code republish} gets the namespace of each policy that is created, edited or deleted. */
  public PolicyEventSource(WatchScope scope, NamespaceBudget budget, Consumer<String> republish) {
    this.scope = scope;
    this.budget = budget;
    this.republish = republish;
    cache = new ResourceCache<>(scope, budget, CachedKind.POLICIES, this::changed);
  }

  /** One controller for each watch: its informers would share a store, and evict each other. */
  public void register(Operator sdk, PolicyReconciler reconciler) {
    for (String part : scope.parts()) {
      sdk.register(
          reconciler,
          controller -> {
            controller.withInformerListLimit(PagedList.SIZE).withItemStore(cache.itemStore(part));
            controller.withOnAddFilter(
                policy -> !budget.isSuspended(policy.getMetadata().getNamespace()));
            if (!part.equals(WatchScope.ALL)) {
              controller.withName("throttlepolicies-" + part).settingNamespace(part);
            }
          });
    }
  }

  @SuppressWarnings("unchecked") // The primary cache is the controller's own event source.
  EventSource<?, ThrottlePolicy> attachTo(EventSourceContext<ThrottlePolicy> context) {
    var namespaces = context.getControllerConfiguration().getInformerConfig().getNamespaces();
    var watch = (ControllerEventSource<ThrottlePolicy>) context.getPrimaryCache();
    var controller = new Controller(watch, new SimpleInboundEventSource<>("requests"));
    controllers.put(scope.partOf(namespaces.iterator().next()), controller);
    return controller.requests();
  }

  /** Complete only once the SDK has started. A status in it may lag behind the last one written. */
  public ResourceCache<ThrottlePolicy> cache() {
    return cache;
  }

  public long count(boolean ready) {
    return cache.everything().stream()
        .filter(policy -> ReadyCondition.isTrue(PolicyStatus.of(policy)) == ready)
        .count();
  }

  /** With the last status written. */
  public Optional<ThrottlePolicy> get(String namespace, String name) {
    return controllerOf(namespace).watch().get(new ResourceID(name, namespace));
  }

  public void reconcile(String namespace, String name) {
    controllerOf(namespace).requests().propagateEvent(new ResourceID(name, namespace));
  }

  /** The SDK ignores requests for a policy until it has seen it added. */
  public void announceLoaded(String namespace) {
    cache.in(namespace).forEach(controllerOf(namespace).watch()::onAdd);
  }

  void changed(String namespace, @Nullable ThrottlePolicy before, @Nullable ThrottlePolicy after) {
    if (before == null
        || after == null
        || !after.getMetadata().getUid().equals(before.getMetadata().getUid())
        || !after.getMetadata().getGeneration().equals(before.getMetadata().getGeneration())) {
      republish.accept(namespace);
    }
  }

  private Controller controllerOf(String namespace) {
    return Objects.requireNonNull(controllers.get(scope.partOf(namespace)), "not registered");
  }
}
