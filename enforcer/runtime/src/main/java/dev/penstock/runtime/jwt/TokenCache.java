package dev.penstock.runtime.jwt;

import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.engine.token.TokenVerdict.Claims;
import io.netty.util.AsciiString;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Verified tokens, within a number of bytes. Any thread may read it, without a lock; one writes.
 *
 * <p>A token is found by a hash of its last characters, which belong to its signature, and is then
 * compared whole. Only verified tokens get in, so no stranger can make hashes collide. Eviction is
 * CLOCK: a token that was used since its last turn stays, and one that was used only once goes.
 */
final class TokenCache {
  private static final int HASHED_CHARACTERS = 24;
  private static final long MULTIPLIER = ThreadLocalRandom.current().nextLong() | 1;
  private static final int BYTES_PER_ENTRY = 250;
  private static final int BYTES_PER_VALUE = 48;

  private static final class Entry {
    final long hash;
    final long scope;
    final AsciiString token;
    final SigningKey key;
    final long expiresNanos;
    final long bytes;
    final CompletableFuture<TokenVerdict> verdict;
    // Racy: a lost update only changes which token is evicted.
    boolean used;

    Entry(long scope, String token, SigningKey key, long expiresNanos, Claims claims) {
      this.hash = hash(scope, token);
      this.scope = scope;
      this.token = new AsciiString(token);
      this.key = key;
      this.expiresNanos = expiresNanos;
      this.bytes = BYTES_PER_ENTRY + token.length() + bytesOf(claims.values());
      this.verdict = CompletableFuture.completedFuture(claims);
    }

    boolean isLive(long nowNanos) {
      return nowNanos < expiresNanos && !key.isWithdrawn();
    }
  }

  private final long maxBytes;
  private final Map<Long, Entry> byHash = new ConcurrentHashMap<>();
  // Invariant: bytes is the sum over this queue, which has every entry of byHash.
  private final Queue<Entry> turns = new ArrayDeque<>();
  private long bytes;

  TokenCache(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** A token is found only in the scope that it was put in: one for each {@code jwt} entry. */
  @Nullable CompletableFuture<TokenVerdict> get(long scope, CharSequence token, long nowNanos) {
    Entry entry = byHash.get(hash(scope, token));
    if (entry == null
        || entry.scope != scope
        || !entry.isLive(nowNanos)
        || !entry.token.contentEquals(token)) {
      return null;
    }
    if (!entry.used) {
      entry.used = true;
    }
    return entry.verdict;
  }

  void put(long scope, String token, SigningKey key, Claims claims, long nowNanos, long lifeNanos) {
    var entry = new Entry(scope, token, key, nowNanos + lifeNanos, claims);
    // Readers may mark entries as fast as this unmarks them, so second chances are counted.
    int chances = turns.size();
    while (!turns.isEmpty()
        && (bytes + entry.bytes > maxBytes || !turns.element().isLive(nowNanos))) {
      Entry oldest = turns.remove();
      if (oldest.used && oldest.isLive(nowNanos) && chances-- > 0) {
        oldest.used = false;
        turns.add(oldest);
      } else {
        byHash.remove(oldest.hash, oldest);
        bytes -= oldest.bytes;
      }
    }
    byHash.put(entry.hash, entry);
    turns.add(entry);
    bytes += entry.bytes;
  }

  private static long hash(long scope, CharSequence token) {
    long hash = scope;
    for (int i = Math.max(0, token.length() - HASHED_CHARACTERS); i < token.length(); i++) {
      hash = (hash + token.charAt(i)) * MULTIPLIER;
    }
    return hash;
  }

  private static long bytesOf(@Nullable Object json) {
    return BYTES_PER_VALUE
        + switch (json) {
          case String text -> text.length();
          case List<?> array -> array.stream().mapToLong(TokenCache::bytesOf).sum();
          case Map<?, ?> object ->
              object.entrySet().stream()
                  .mapToLong(member -> bytesOf(member.getKey()) + bytesOf(member.getValue()))
                  .sum();
          case null, default -> 0L;
        };
  }
}
