package dev.penstock.engine.pool;

import dev.penstock.policy.LimitId;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * Where a {@link Ledger} is kept. It gets one call at a time, and may block. After any failure the
 * ledger forgets all it knew, closes the storage and opens it again.
 */
public interface LedgerStorage {
  /**
   * Holds as they now are, and holds that are gone. No id is in both.
   *
   * @param written new or changed, or put again unchanged
   */
  record Changes(List<Hold> written, List<HoldId> removed) {
    public static final Changes NONE = new Changes(List.of(), List.of());
  }

  /**
   * All that a ledger has to remember.
   *
   * @param paused pools that paused themselves, which usage alone does not tell
   */
  record Contents(List<Hold> holds, Set<LimitId> paused) {}

  /**
   * Takes the storage over, so that no earlier user's commit can succeed any more.
   *
   * @param onOutsideChange to run, on any thread, when {@link #outsideChanges} may have news
   */
  Contents open(Runnable onOutsideChange) throws IOException;

  /**
   * Returns once all is durable and this is known to be the storage's only user, even if there is
   * nothing to write. After a failure the next {@link #open} finds all of it, or else no more than
   * some of the removals.
   */
  void commit(Changes changes, Set<LimitId> paused) throws IOException;

  /** What others have durably changed since the last call. */
  default Changes outsideChanges() throws IOException {
    return Changes.NONE;
  }

  /** False while new holds have to be refused for want of memory. */
  default boolean hasRoom() {
    return true;
  }

  /** Harmless if the storage is not open. */
  void close();
}
