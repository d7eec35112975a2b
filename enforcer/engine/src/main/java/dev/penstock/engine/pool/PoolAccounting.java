package dev.penstock.engine.pool;

import dev.penstock.engine.pool.HoldDenial.Reason;
import dev.penstock.engine.pool.PoolAnswer.Cause;
import dev.penstock.engine.pool.PoolAnswer.Refused;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rules of pools, over one namespace's holds in memory. Not thread-safe.
 *
 * <p>Usage is never stored, only summed from the holds, so it cannot drift. The one thing that the
 * holds do not tell is whether a pool between {@code resumeAt} and its maximum is filling or
 * draining, hence {@link #paused}.
 */
final class PoolAccounting {
  static final int MAX_HOLDS = 10_000;

  private final BooleanSupplier storageHasRoom;
  private final HoldIndex holds = new HoldIndex();
  private final Map<LimitId, PoolUsage> pools = new LinkedHashMap<>();
  private final Set<HoldId> unsaved = new LinkedHashSet<>();
  private final Set<LimitId> touched = new HashSet<>();

  // Invariant: a pool in force is here only if it is above resumeAt, and always if it is also at a
  // maximum. One whose policy is away stays while that policy has holds, to return as it left.
  private final Set<LimitId> paused;

  private Instant nextPolicyExpiry = Instant.MAX;

  PoolAccounting(LedgerStorage.Contents contents, BooleanSupplier storageHasRoom) {
    this.storageHasRoom = storageHasRoom;
    contents.holds().forEach(holds::put);
    paused = new HashSet<>(contents.paused());
  }

  void apply(List<Policy> policies, Instant now) {
    touched.addAll(pools.keySet());
    pools.clear();
    nextPolicyExpiry = Instant.MAX;
    for (Policy policy : policies) {
      addPools(policy, now);
      Instant expiry = policy.expiresAt();
      if (expiry != null && expiry.isAfter(now) && expiry.isBefore(nextPolicyExpiry)) {
        nextPolicyExpiry = expiry;
      }
    }
    holds.all().forEach(hold -> count(hold, 1));
    pools.values().forEach(this::pauseOrResume);
    paused.removeIf(pool -> !pools.containsKey(pool) && !holds.anyOf(pool.policy()));
  }

  private void addPools(Policy policy, Instant now) {
    Map<String, PoolUsage> byName = new HashMap<>();
    for (Limit limit : policy.limits()) {
      if (limit.rule() instanceof PoolSpec pool) {
        LimitId id = new LimitId(policy.name(), limit.name());
        PoolUsage usage = new PoolUsage(id, pool, policy.modeOf(limit, now));
        byName.put(limit.name(), usage);
        pools.put(id, usage);
      }
    }
    for (PoolUsage usage : byName.values()) {
      for (PoolUsage above = usage; above != null; above = byName.get(above.rule.within())) {
        usage.chain.add(above);
      }
    }
  }

  boolean has(LimitId pool) {
    return pools.containsKey(pool);
  }

  /** For a pool in force. Its holds share one copy of its name, which is larger than most ids. */
  HoldId idOf(PoolCall.Put put) {
    return new HoldId(chainOf(put.pool()).get(0).id, put.id());
  }

  /**
   * What the hold's pool and those above it have against it, the most lasting first. A pool that
   * finds itself without room may pause.
   *
   * @param awaited pools at which earlier holds are waiting
   */
  List<HoldDenial> denialsOf(PoolCall.Put put, HoldId id, Set<LimitId> awaited) {
    Hold old = holds.get(id);
    boolean isNew = old == null;
    long growth = old == null ? put.size() : put.size() - old.size();
    if (put.force() || (!isNew && growth <= 0)) {
      return List.of();
    }
    List<PoolUsage> chain = chainOf(put.pool());
    boolean hopeless = chain.stream().anyMatch(b -> b.enforced() && !b.couldEverFit(put.size()));
    List<HoldDenial> denials = new ArrayList<>();
    for (PoolUsage usage : chain) {
      boolean couldFit = usage.couldEverFit(put.size());
      if (usage.mode == Mode.DISABLED || (hopeless && couldFit)) {
        continue;
      }
      if (!couldFit) {
        denials.add(new HoldDenial(usage, Reason.NEVER_FITS));
      } else if (isNew && paused.contains(usage.id)) {
        denials.add(new HoldDenial(usage, Reason.PAUSED));
      } else if (!usage.hasRoomFor(isNew, growth)) {
        denials.add(new HoldDenial(usage, Reason.NO_ROOM));
        if (usage.aboveResumeAt()) {
          paused.add(usage.id);
        }
      } else if (isNew && awaited.contains(usage.id)) {
        denials.add(new HoldDenial(usage, Reason.OTHERS_WAIT));
      }
    }
    return denials.stream().sorted(Comparator.comparing(HoldDenial::reason)).toList();
  }

  /** Records a hold that no enforced pool objects to. */
  PoolAnswer grant(PoolCall.Put put, HoldId id, List<LimitId> refusingPools, Instant now) {
    boolean isNew = holds.get(id) == null;
    if (isNew && holds.all().size() >= MAX_HOLDS) {
      String detail = "The ledger has " + MAX_HOLDS + " holds, the most that it can keep.";
      return new Refused(Cause.NO_ROOM, detail, List.of());
    }
    if (isNew && !storageHasRoom.getAsBoolean()) {
      String detail = "The ledger has used up its share of the operator's memory.";
      return new Refused(Cause.NO_ROOM, detail, List.of());
    }
    write(new Hold(id, put.size(), put.ttl() == null ? null : now.plus(put.ttl())));
    unsaved.add(id);
    return new PoolAnswer.Held(isNew, refusingPools);
  }

  /** A hold can be deleted even while its pool is away, or it would leak. */
  PoolAnswer delete(HoldId id) {
    if (remove(id)) {
      unsaved.add(id);
    } else if (!has(id.pool())) {
      return Refused.unknown(id.pool());
    }
    return new PoolAnswer.Released();
  }

  PoolAnswer.Usage usage(LimitId pool) {
    PoolUsage usage = chainOf(pool).get(0);
    return new PoolAnswer.Usage(
        pausedBy(usage, PoolUsage::enforced) != null, usage.items, usage.size);
  }

  /** The pool and those above it. */
  List<LimitId> withAncestors(LimitId pool) {
    return chainOf(pool).stream().map(usage -> usage.id).toList();
  }

  void expire(Instant now, int atMost) {
    for (int i = 0; i < atMost && !holds.nextExpiry().isAfter(now); i++) {
      delete(holds.nextToExpire());
    }
  }

  /** Takes in changes that the storage already has. */
  void adopt(LedgerStorage.Changes changes) {
    changes.removed().forEach(this::remove);
    changes.written().forEach(this::write);
  }

  private void write(Hold hold) {
    Hold old = holds.put(hold);
    count(hold, 1);
    if (old != null) {
      count(old, -1);
    }
    chainOf(hold.id().pool()).forEach(this::pauseOrResume);
  }

  private boolean remove(HoldId id) {
    Hold old = holds.remove(id);
    if (old == null) {
      return false;
    }
    count(old, -1);
    chainOf(id.pool()).forEach(this::pauseOrResume);
    if (!holds.anyOf(id.pool().policy())) {
      paused.removeIf(pool -> pool.policy().equals(id.pool().policy()));
    }
    return true;
  }

  private void count(Hold hold, int sign) {
    for (PoolUsage usage : chainOf(hold.id().pool())) {
      usage.items += sign;
      usage.size += sign * hold.size();
      touched.add(usage.id);
    }
  }

  private void pauseOrResume(PoolUsage usage) {
    if (usage.mode == Mode.DISABLED || !usage.aboveResumeAt()) {
      paused.remove(usage.id);
    } else if (usage.atMaximum()) {
      paused.add(usage.id);
    }
  }

  private List<PoolUsage> chainOf(LimitId pool) {
    PoolUsage usage = pools.get(pool);
    return usage == null ? List.of() : usage.chain;
  }

  private @Nullable LimitId pausedBy(PoolUsage usage, Predicate<PoolUsage> counts) {
    for (PoolUsage above : usage.chain) {
      if (paused.contains(above.id) && counts.test(above)) {
        return above.id;
      }
    }
    return null;
  }

  Map<LimitId, PoolState> states() {
    Map<LimitId, PoolState> states = new LinkedHashMap<>();
    for (PoolUsage usage : pools.values()) {
      // A dry run above must not make an enforced pool refuse requests.
      LimitId pausedBy = pausedBy(usage, above -> above.enforced() || usage.mode == Mode.DRY_RUN);
      states.put(
          usage.id, new PoolState(usage.rule, usage.mode, usage.items, usage.size, pausedBy));
    }
    return Collections.unmodifiableMap(states);
  }

  /** What has changed since the last call. */
  LedgerStorage.Changes takeUnsaved() {
    List<Hold> written = new ArrayList<>();
    List<HoldId> removed = new ArrayList<>();
    for (HoldId id : unsaved) {
      Hold hold = holds.get(id);
      if (hold == null) {
        removed.add(id);
      } else {
        written.add(hold);
      }
    }
    unsaved.clear();
    return new LedgerStorage.Changes(written, removed);
  }

  Set<LimitId> paused() {
    return Set.copyOf(paused);
  }

  /** Whether the holds or the rules of any of these pools have changed since the last call. */
  boolean takeChangesTo(Set<LimitId> pools) {
    boolean news = !Collections.disjoint(pools, touched);
    touched.clear();
    return news;
  }

  Instant nextHoldExpiry() {
    return holds.nextExpiry();
  }

  /** From then on the policies have to be applied again. */
  Instant nextPolicyExpiry() {
    return nextPolicyExpiry;
  }
}
