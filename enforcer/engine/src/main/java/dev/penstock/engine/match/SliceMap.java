package dev.penstock.engine.match;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A map that is searched by a slice of text, ignoring letter case. Only policies add keys. */
final class SliceMap<V> {
  private record Entry<V>(String key, V value) {}

  private final Int2ObjectHashMap<List<Entry<V>>> byHash = new Int2ObjectHashMap<>();

  boolean isEmpty() {
    return byHash.isEmpty();
  }

  V getOrAdd(String key, Supplier<V> fresh) {
    V value = get(key, 0, key.length());
    if (value == null) {
      value = fresh.get();
      byHash
          .computeIfAbsent(hash(key, 0, key.length()), _ -> new ArrayList<>(1))
          .add(new Entry<>(key, value));
    }
    return value;
  }

  @Nullable V get(CharSequence text, int from, int to) {
    List<Entry<V>> entries = isEmpty() ? null : byHash.get(hash(text, from, to));
    for (int i = 0; entries != null && i < entries.size(); i++) {
      if (Slices.equalsIgnoringCase(text, from, to, entries.get(i).key())) {
        return entries.get(i).value();
      }
    }
    return null;
  }

  private static int hash(CharSequence text, int from, int to) {
    int hash = 0;
    for (int i = from; i < to; i++) {
      hash = 31 * hash + Slices.lowerCase(text.charAt(i));
    }
    return hash;
  }
}
