package dev.penstock.bench.adapter;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.penstock.bench.decision.Implementation;
import io.github.bucket4j.Bucket;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The same two limits with bucket4j, Caffeine and a semaphore. Neither is ever reached. */
final class ByHand {
  private final LoadingCache<String, Bucket> buckets =
      Implementation.bucketsOf(Implementation.TOKENS);
  private final Semaphore slots = new Semaphore(1000);

  void enter(@Nullable String tenant) {
    if (!buckets.get(String.valueOf(tenant)).tryConsume(1) || !slots.tryAcquire()) {
      throw new IllegalStateException("refused");
    }
  }

  void leave() {
    slots.release();
  }
}
