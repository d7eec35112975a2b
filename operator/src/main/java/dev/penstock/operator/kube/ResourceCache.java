package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.BasicItemStore;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.fabric8.kubernetes.client.informers.cache.Indexer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An informer cache of one kind of object, in some namespaces or in all. The Operator SDK's
 * informer source would share one trimming store among namespaces, and each would evict the others.
 */
public final class ResourceCache<T extends HasMetadata> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceCache.class);

  /** {@code before} is null for a new object, and {@code after} for a deleted one. */
  public interface Listener<T> {
    void changed(String namespace, @Nullable T before, @Nullable T after);
  }

  private final Map<String, SharedIndexInformer<T>> informers = new HashMap<>();
  private final UnaryOperator<T> trim;

  private ResourceCache(
      Map<String, ? extends Informable<T>> sources, UnaryOperator<T> trim, Duration resync) {
    this.trim = trim;
    sources.forEach(
        (namespace, source) -> {
          var informer = source.withLimit(PagedList.SIZE).runnableInformer(resync.toMillis());
          informer.itemStore(trimmingStore()).exceptionHandler(ResourceCache::retryIfStarted);
          informers.put(namespace, informer);
        });
  }

  private BasicItemStore<T> trimmingStore() {
    return new BasicItemStore<>(Cache::metaNamespaceKeyFunc) {
      @Override
      public T put(String key, T object) {
        return super.put(key, trim.apply(object));
      }
    };
  }

  /** An informer's answer to a failure: once it has started, it never gives up. */
  private static boolean retryIfStarted(boolean started, Throwable failure) {
    if (started) {
      LOG.warn("Will try again to watch: {}", ApiErrors.describe(failure));
    }
    return started;
  }

  /** Every object, keeping only what {@code trim} leaves of it. */
  public static <T extends HasMetadata> ResourceCache<T> all(
      WatchScope scope, Class<T> type, UnaryOperator<T> trim) {
    return new ResourceCache<>(scope.sourcesOf(type), trim, Duration.ZERO);
  }

  /** The objects of one name, which is all that RBAC needs to allow. */
  public static <T extends HasMetadata> ResourceCache<T> named(
      WatchScope scope, Class<T> type, String name) {
    var sources = new HashMap<String, Informable<T>>();
    scope
        .sourcesOf(type)
        .forEach((key, all) -> sources.put(key, all.withField("metadata.name", name)));
    return new ResourceCache<>(sources, UnaryOperator.identity(), Duration.ZERO);
  }

  /** One object, which is also reported as changed once every {@code resync}. */
  public static <T extends HasMetadata> ResourceCache<T> of(Resource<T> object, Duration resync) {
    return new ResourceCache<>(Map.of(WatchScope.ALL, object), UnaryOperator.identity(), resync);
  }

  /** Returns once the copy is complete, and throws if it cannot be made. */
  public void start(Listener<T> listener) {
    var handler =
        new ResourceEventHandler<T>() {
          @Override
          public void onAdd(T added) {
            listener.changed(added.getMetadata().getNamespace(), null, trim.apply(added));
          }

          @Override
          public void onUpdate(T before, T after) {
            listener.changed(after.getMetadata().getNamespace(), before, trim.apply(after));
          }

          @Override
          public void onDelete(T deleted, boolean finalStateUnknown) {
            listener.changed(deleted.getMetadata().getNamespace(), trim.apply(deleted), null);
          }
        };
    informers.values().forEach(informer -> informer.addEventHandler(handler).run());
  }

  public List<T> in(String namespace) {
    var informer = informerOf(namespace);
    return informer == null ? List.of() : in(informer.getIndexer(), namespace);
  }

  /** An update takes its object out of the index and puts it back, all under the indexer's lock. */
  static <T> List<T> in(Indexer<T> indexer, String namespace) {
    synchronized (indexer) {
      return indexer.byIndex(Cache.NAMESPACE_INDEX, namespace);
    }
  }

  public @Nullable T get(String namespace, String name) {
    var informer = informerOf(namespace);
    return informer == null
        ? null
        : informer.getStore().getByKey(Cache.namespaceKeyFunc(namespace, name));
  }

  public List<T> everything() {
    return informers.values().stream().flatMap(each -> each.getStore().list().stream()).toList();
  }

  public boolean isWatching() {
    return informers.values().stream().allMatch(SharedIndexInformer::isWatching);
  }

  public boolean covers(String namespace) {
    return informerOf(namespace) != null;
  }

  private @Nullable SharedIndexInformer<T> informerOf(String namespace) {
    return informers.getOrDefault(namespace, informers.get(WatchScope.ALL));
  }

  @Override
  public void close() {
    informers.values().forEach(SharedIndexInformer::close);
  }
}
