package dev.penstock.policy.document;

import java.util.AbstractMap;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A few entries in their order, at a fifth of the memory of a {@code LinkedHashMap}. */
final class SmallEntries extends AbstractMap<String, Node.Entry> {
  static final int MOST = 8;

  private final Node.Entry[] entries;

  SmallEntries(Collection<Node.Entry> entries) {
    this.entries = entries.toArray(Node.Entry[]::new);
  }

  @Override
  public Node.@Nullable Entry get(Object name) {
    for (Node.Entry entry : entries) {
      if (entry.key().text().equals(name)) {
        return entry;
      }
    }
    return null;
  }

  @Override
  public int size() {
    return entries.length;
  }

  @Override
  public List<Node.Entry> values() {
    return List.of(entries);
  }

  @Override
  public Set<String> keySet() {
    return toMap().keySet();
  }

  @Override
  public Set<Map.Entry<String, Node.Entry>> entrySet() {
    return toMap().entrySet();
  }

  private Map<String, Node.Entry> toMap() {
    Map<String, Node.Entry> map = new LinkedHashMap<>();
    values().forEach(entry -> map.put(entry.key().text(), entry));
    return map;
  }
}
