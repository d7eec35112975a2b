package dev.penstock.engine.key;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.WrittenKey;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds what a policy says about a key that it names, plain or hashed. A request pays for a SHA-256
 * only if some key is hashed. Filled once, then only read.
 */
public final class OverrideTable<V> {
  /** The fingerprint of a key that is known only by its hash. */
  public static final long UNKNOWN = 0;

  private final Long2ObjectHashMap<V> plain = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<V> hashed = new Long2ObjectHashMap<>();

  public static long fingerprintOf(WrittenKey key) {
    return key.parts().stream().anyMatch(KeyHash::isHash)
        ? UNKNOWN
        : Key.fingerprintOf(key.parts());
  }

  public static long digestOf(WrittenKey key) {
    return Key.digestOf(key.parts().stream().mapToLong(KeyHash::bitsOfWritten));
  }

  public void put(WrittenKey key, V value) {
    long fingerprint = fingerprintOf(key);
    if (fingerprint == UNKNOWN) {
      hashed.put(digestOf(key), value);
    } else {
      plain.put(fingerprint, value);
    }
  }

  public @Nullable V get(Key key) {
    V value = plain.isEmpty() ? null : plain.get(key.fingerprint());
    return value != null || hashed.isEmpty() ? value : hashed.get(key.digest());
  }
}
