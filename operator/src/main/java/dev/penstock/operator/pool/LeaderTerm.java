package dev.penstock.operator.pool;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.LedgerStorage.Changes;
import dev.penstock.engine.pool.LedgerStorage.Contents;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.LimitId;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.Watch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One leader's use of a namespace's holds, from taking over the {@link CommitRecord} to the first
 * failure.
 *
 * <p>A lease cannot stop a leader that was frozen, or its requests that are still on their way. So
 * each kind of write is made harmless when late:
 *
 * <ul>
 *   <li>A confirmation is conditional on the commit record, which the successor has rewritten. It
 *       fails, so no caller is told of the batch.
 *   <li>A creation or an update carries its batch, which is void, and what it replaced. Whoever
 *       sees it undoes it, and never counts it. That covers a crash before the confirmation too.
 *   <li>A deletion is conditional on the hold, and every put rewrites its hold. It can only take a
 *       hold that was to be deleted and that nobody has put since.
 * </ul>
 */
final class LeaderTerm {
  private static final Logger log = LoggerFactory.getLogger(LeaderTerm.class);
  private static final int PARALLEL_WRITES = 16;

  private final HoldApi api;
  private final Executor writers;
  private HoldWatch watch;
  private Watch subscription = () -> {};
  private CommitRecord commits;
  private ConfigMap commitsConfigMap;

  // Invariant between batches: none of them is of a void or unconfirmed batch.
  private final StoredHolds stored = new StoredHolds();

  private LeaderTerm(
      HoldApi api, Executor writers, HoldWatch watch, CommitRecord commits, ConfigMap object) {
    this.api = api;
    this.writers = writers;
    this.watch = watch;
    this.commits = commits;
    this.commitsConfigMap = object;
  }

  static LeaderTerm take(HoldApi api, Clock clock, Executor writers, Runnable onOutsideChange)
      throws IOException {
    // If the commit record is unchanged from before the listing until after it, no batch was
    // confirmed meanwhile, so the listing has every confirmed one.
    ConfigMap found = api.readCommitRecord();
    HoldApi.Listing listing = api.list(Map.of());
    long highest = listing.holds().stream().mapToLong(ThrottleHold::batch).max().orElse(0);
    CommitRecord commits =
        found == null
            ? CommitRecord.first(clock.instant().toEpochMilli(), highest)
            : CommitRecord.decode(found.getData()).takenOver(highest);
    ConfigMap written = api.writeCommitRecord(configMapOf(commits, found));

    var term =
        new LeaderTerm(api, writers, new HoldWatch(clock, onOutsideChange), commits, written);
    term.follow(listing, new HashMap<>());
    return term;
  }

  private static ConfigMap configMapOf(CommitRecord commits, @Nullable ConfigMap current) {
    ConfigMapBuilder builder =
        current == null
            ? new ConfigMapBuilder()
                .withNewMetadata()
                .withName(CommitRecord.CONFIG_MAP)
                .endMetadata()
            : current.edit();
    return builder.withData(commits.encode()).build();
  }

  Contents contents() {
    return new Contents(
        stored.byName().values().stream().map(ThrottleHold::hold).filter(Objects::nonNull).toList(),
        commits.paused());
  }

  long bytes() {
    return stored.bytes();
  }

  void commit(Changes changes, Set<LimitId> paused) {
    long batch = commits.nextBatch();
    List<Runnable> writes = new ArrayList<>();
    for (HoldId id : changes.removed()) {
      ThrottleHold current = stored.remove(ThrottleHold.nameOf(id));
      if (current != null) {
        writes.add(() -> api.delete(current));
      }
    }
    for (Hold hold : changes.written()) {
      ThrottleHold current = stored.get(ThrottleHold.nameOf(hold.id()));
      writes.add(() -> write(ThrottleHold.writing(hold, batch, current)));
    }
    runAll(writes);
    commits = commits.confirmingNextBatch(paused);
    commitsConfigMap = api.writeCommitRecord(configMapOf(commits, commitsConfigMap));
  }

  private void write(ThrottleHold hold) {
    ThrottleHold written = api.write(hold);
    watch.expectOwnWrite(written);
    stored.put(written);
  }

  /** Starts no more after a failure, and returns or throws only when none is running. */
  private void runAll(List<Runnable> writes) {
    Queue<Runnable> left = new ConcurrentLinkedQueue<>(writes);
    var failure = new AtomicReference<@Nullable RuntimeException>();
    Runnable lane =
        () -> {
          try {
            for (Runnable write = left.poll(); write != null; write = left.poll()) {
              write.run();
            }
          } catch (RuntimeException e) {
            failure.compareAndSet(null, e);
            left.clear();
          }
        };
    List<CompletableFuture<Void>> others = new ArrayList<>();
    for (int i = 1; i < Math.min(PARALLEL_WRITES, writes.size()); i++) {
      others.add(CompletableFuture.runAsync(lane, writers));
    }
    lane.run();
    others.forEach(CompletableFuture::join);
    RuntimeException first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  /** Follows {@code kubectl}, restores, and the late writes of earlier leaders. */
  Changes outsideChanges() throws IOException {
    Map<HoldId, Optional<Hold>> outcomes = new HashMap<>();
    for (HoldWatch.Event event : watch.takeOutsideEvents()) {
      String name = event.name();
      ThrottleHold known = stored.get(name);
      if (!event.deleted()) {
        // The event may be older than a write of our own, so it only says where to look.
        reconcile(name, api.read(name), outcomes);
      } else if (known != null && known.getMetadata().getUid().equals(event.uid())) {
        reconcile(name, null, outcomes);
      }
    }
    if (watch.mayMissChanges()) {
      subscription.close();
      watch = watch.successor();
      follow(api.list(stored.byName()), outcomes);
    }
    List<Hold> written = new ArrayList<>();
    List<HoldId> removed = new ArrayList<>();
    outcomes.forEach((id, hold) -> hold.ifPresentOrElse(written::add, () -> removed.add(id)));
    return new Changes(written, removed);
  }

  /** Catches up with a listing, and watches from there. */
  private void follow(HoldApi.Listing listing, Map<HoldId, Optional<Hold>> outcomes)
      throws IOException {
    Set<String> gone = new HashSet<>(stored.byName().keySet());
    for (ThrottleHold found : listing.holds()) {
      gone.remove(found.name());
      reconcile(found.name(), found, outcomes);
    }
    for (String name : gone) {
      reconcile(name, null, outcomes);
    }
    subscription = api.watch(listing.version(), watch);
  }

  /** Notes in {@code outcomes} what has become of a hold, now that its object is {@code found}. */
  private void reconcile(
      String name, @Nullable ThrottleHold found, Map<HoldId, Optional<Hold>> outcomes)
      throws IOException {
    ThrottleHold known = stored.get(name);
    if (known != null && found != null && known.version().equals(found.version())) {
      return;
    }
    stored.remove(name);
    Hold before = known == null ? null : known.hold();
    Hold after = found == null ? null : adopt(found);
    if (after != null) {
      outcomes.put(after.id(), Optional.of(after));
    } else if (before != null) {
      outcomes.put(before.id(), Optional.empty());
    }
  }

  /** Returns the hold that an object of someone else's writing stands for, if any. */
  private @Nullable Hold adopt(ThrottleHold found) throws IOException {
    if (found.batch() > commits.settled()) {
      throw new IOException("another replica of the operator has taken it over.");
    }
    String name = found.getMetadata().getNamespace() + "/" + found.name();
    ThrottleHold valid = found;
    if (commits.isVoid(found.batch())) {
      log.info("Undoing a write to the ThrottleHold {} that was never confirmed", name);
      valid = found.undone();
      if (valid == null) {
        api.delete(found);
        return null;
      }
      write(valid);
    } else {
      stored.put(found);
    }
    Hold hold = valid.hold();
    if (hold == null) {
      log.warn("The ThrottleHold {} does not count: its name, id or size is not a hold's", name);
    }
    return hold;
  }

  void end() {
    subscription.close();
  }
}
