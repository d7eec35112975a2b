package dev.penstock.engine.queue;

import dev.penstock.engine.key.Key;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One key's requests at one queue. Exists only while it has some, or is behind on its turn. */
final class Flow {
  /** What a policy allows one key. */
  record Limits(int limit, int weight) {}

  long fingerprint;
  Limits limits;
  int inFlight;

  /** Requests that wait or run. */
  int users;

  final HoldTime holdTime = new HoldTime();

  boolean lingering;

  /**
   * Kept from the first time that a request waits, to look up new terms when the policy changes.
   */
  @Nullable Key key;

  /** Groups that wait for this key to get below its own limit. */
  final List<WaitGroup> parked = new ArrayList<>(0);

  final VirtualTime used = new VirtualTime();

  Flow(Limits limits) {
    this.limits = limits;
  }

  boolean isAtLimit() {
    return inFlight >= limits.limit();
  }
}
