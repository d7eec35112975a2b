package dev.penstock.operator.kube;

import dev.penstock.operator.memory.NamespaceBudget;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An informer's store that trims objects, charges them to the {@link NamespaceBudget}, and keeps
 * none of a suspended namespace. Its state is guarded by the budget's lock.
 */
final class BudgetedStore<T extends HasMetadata> implements ItemStore<T> {
  /** What an informer's index and the Operator SDK keep of an object that the store has dropped. */
  private static final int BYTES_PER_TOMBSTONE = 600;

  private final NamespaceBudget budget;
  private final CachedKind<T> kind;
  private final ResourceCache.Listener<T> listener;
  private final Map<String, Map<String, T>> byNamespace = new HashMap<>();

  /** Dropped objects of the SDK's. It frees its part only if the store admits to their deletion. */
  private final Map<String, Set<String>> tombstones = new HashMap<>();

  /** Keys that the watch has delivered while their namespace loads. The watch has the last word. */
  private final Map<String, Set<String>> deliveredWhileLoading = new HashMap<>();

  private record Charge(Class<?> type, String key) {}

  /** The listener runs on the thread that makes the change, outside the budget's lock. */
  BudgetedStore(NamespaceBudget budget, CachedKind<T> kind, ResourceCache.Listener<T> listener) {
    this.budget = budget;
    this.kind = kind;
    this.listener = listener;
    budget.onSuspend(this::drop);
  }

  /** Unknown objects of a suspended namespace share a key, since the informer remembers keys. */
  @Override
  public String getKey(T object) {
    String namespace = object.getMetadata().getNamespace();
    String key = Cache.metaNamespaceKeyFunc(object);
    synchronized (budget) {
      boolean known = tombstones.getOrDefault(namespace, Set.of()).contains(key);
      return known || !budget.isSuspended(namespace) ? key : (namespace + "/").intern();
    }
  }

  @Override
  public @Nullable T put(String key, T object) {
    return change(key, kind.trim().apply(object), true);
  }

  @Override
  public @Nullable T remove(String key) {
    String namespace = namespaceOf(key);
    T removed = change(key, null, true);
    synchronized (budget) {
      Set<String> keys = tombstones.get(namespace);
      if (keys == null || !keys.remove(key)) {
        return removed;
      }
      budget.charge(namespace, this, (long) keys.size() * BYTES_PER_TOMBSTONE);
    }
    return kind.tombstone(namespace);
  }

  /** Adds an object from a list of a namespace that is loading. */
  void load(T object) {
    var _ = change(Cache.metaNamespaceKeyFunc(object), kind.trim().apply(object), false);
  }

  void finishLoading(String namespace) {
    synchronized (budget) {
      deliveredWhileLoading.remove(namespace);
      if (!budget.isSuspended(namespace)) {
        tombstones.remove(namespace);
        budget.charge(namespace, this, 0);
      }
    }
  }

  private @Nullable T change(String key, @Nullable T after, boolean fromWatch) {
    String namespace = namespaceOf(key);
    long bytes = after == null ? 0 : kind.bytesOf(after);
    T before;
    synchronized (budget) {
      if (!accepts(namespace, key, fromWatch)) {
        return null;
      }
      Map<String, T> objects = byNamespace.computeIfAbsent(namespace, _ -> new HashMap<>());
      before = after == null ? objects.remove(key) : objects.put(key, after);
      if (objects.isEmpty()) {
        byNamespace.remove(namespace);
      }
      budget.charge(namespace, new Charge(kind.type(), key), bytes);
    }
    if (before != null || after != null) {
      listener.changed(namespace, before, after);
    }
    return before;
  }

  private boolean accepts(String namespace, String key, boolean fromWatch) {
    if (budget.isSuspended(namespace)) {
      budget.markChanged(namespace);
      return false;
    }
    if (key.endsWith("/")) {
      // The namespace was suspended a moment ago. The list that loads it covers this change.
      return false;
    }
    if (budget.isServed(namespace)) {
      return true;
    }
    Set<String> delivered = deliveredWhileLoading.computeIfAbsent(namespace, _ -> new HashSet<>());
    if (fromWatch) {
      delivered.add(key);
    }
    return fromWatch || !delivered.contains(key);
  }

  private void drop(String namespace) {
    deliveredWhileLoading.remove(namespace);
    Map<String, T> objects = byNamespace.remove(namespace);
    if (objects != null && kind.isWatchedBySdk()) {
      tombstones.put(namespace, new HashSet<>(objects.keySet()));
      budget.charge(namespace, this, (long) objects.size() * BYTES_PER_TOMBSTONE);
    }
  }

  /** Throws unless the namespace is served: an object that is missing would look deleted. */
  <R> R read(String namespace, Function<Map<String, T>, R> reader) {
    synchronized (budget) {
      if (!budget.isServed(namespace)) {
        throw new IllegalStateException("the namespace " + namespace + " is suspended");
      }
      return reader.apply(byNamespace.getOrDefault(namespace, Map.of()));
    }
  }

  @Override
  public @Nullable T get(String key) {
    synchronized (budget) {
      return byNamespace.getOrDefault(namespaceOf(key), Map.of()).get(key);
    }
  }

  @Override
  public Stream<T> values() {
    synchronized (budget) {
      return byNamespace.values().stream().flatMap(all -> all.values().stream()).toList().stream();
    }
  }

  @Override
  public Stream<String> keySet() {
    return values().map(Cache::metaNamespaceKeyFunc);
  }

  @Override
  public int size() {
    return (int) values().count();
  }

  private static String namespaceOf(String key) {
    return key.substring(0, Math.max(0, key.indexOf('/')));
  }
}
