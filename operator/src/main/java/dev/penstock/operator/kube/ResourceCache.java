package dev.penstock.operator.kube;

import dev.penstock.operator.memory.NamespaceBudget;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The leader's copy of one kind of object, in the namespaces that it serves. */
public final class ResourceCache<T extends HasMetadata> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceCache.class);

  /** {@code before} is null for a new object, and {@code after} for a deleted one. */
  public interface Listener<T> {
    void changed(String namespace, @Nullable T before, @Nullable T after);
  }

  private final WatchScope scope;
  private final CachedKind<T> kind;
  private final Map<String, BudgetedStore<T>> stores = new HashMap<>();
  private final List<SharedIndexInformer<T>> informers = new CopyOnWriteArrayList<>();

  /** The listener must not block. It is not told of what a suspension drops. */
  public ResourceCache(
      WatchScope scope, NamespaceBudget budget, CachedKind<T> kind, Listener<T> listener) {
    this.scope = scope;
    this.kind = kind;
    scope.parts().forEach(part -> stores.put(part, new BudgetedStore<>(budget, kind, listener)));
  }

  /** Returns once the copy is complete, and throws if it cannot be made. */
  public void start() {
    for (String part : scope.parts()) {
      var informer = kind.in(scope, part).withLimit(PagedList.SIZE).runnableInformer(0);
      informers.add(informer);
      informer.itemStore(storeOf(part)).removeNamespaceIndex();
      informer.exceptionHandler(ResourceCache::retryIfStarted).run();
    }
  }

  /** For an informer that is not this cache's own, in place of {@link #start}. */
  public ItemStore<T> itemStore(String part) {
    return storeOf(part);
  }

  /** An informer's answer to a failure: once it has started, it never gives up. */
  public static boolean retryIfStarted(boolean started, Throwable failure) {
    if (started) {
      LOG.warn("Will try again to watch: {}", ApiErrors.describe(failure));
    }
    return started;
  }

  /** Throws if the namespace is suspended, as does {@link #get}. */
  public List<T> in(String namespace) {
    return storeOf(namespace).read(namespace, all -> List.copyOf(all.values()));
  }

  public @Nullable T get(String namespace, String name) {
    String key = Cache.namespaceKeyFunc(namespace, name);
    return storeOf(namespace)
        .read(namespace, all -> Optional.ofNullable(all.get(key)))
        .orElse(null);
  }

  public List<T> everything() {
    return stores.values().stream().flatMap(BudgetedStore::values).toList();
  }

  /** Reads a namespace's objects without keeping them, and returns what they would be charged. */
  public long measure(String namespace, Consumer<? super T> each) {
    var bytes = new LongAdder();
    PagedList.read(
        kind.in(scope, namespace),
        object -> {
          each.accept(object);
          bytes.add(kind.bytesOf(kind.trim().apply(object)));
        });
    return bytes.sum();
  }

  /** Reads the objects of a namespace that is loading. */
  public void load(String namespace) {
    PagedList.read(kind.in(scope, namespace), storeOf(namespace)::load);
  }

  public void finishLoading(String namespace) {
    storeOf(namespace).finishLoading(namespace);
  }

  public boolean isWatching() {
    return informers.stream().allMatch(SharedIndexInformer::isWatching);
  }

  private BudgetedStore<T> storeOf(String namespace) {
    return Objects.requireNonNull(stores.get(scope.partOf(namespace)));
  }

  @Override
  public void close() {
    informers.forEach(SharedIndexInformer::close);
  }
}
