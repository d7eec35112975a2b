package dev.penstock.operator.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.dsl.Listable;
import java.util.function.Consumer;

/** Paged lists bound memory, and unlike whole ones are never served from a stale cache. */
public final class PagedList {
  public static final long SIZE = 250;

  private PagedList() {}

  /** Hands over every object, and returns the version from which to watch for changes. */
  public static <T extends HasMetadata> String read(
      Listable<KubernetesResourceList<T>> source, Consumer<T> each) {
    String next = null;
    while (true) {
      var page = source.list(new ListOptionsBuilder().withLimit(SIZE).withContinue(next).build());
      page.getItems().forEach(each);
      next = page.getMetadata().getContinue();
      if (next == null || next.isEmpty()) {
        return page.getMetadata().getResourceVersion();
      }
    }
  }
}
