package dev.penstock.engine.queue;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request's need for a slot of each of some queues, all at once. Guarded by the pod lock, and
 * reusable once {@link SlotScheduler#release} has made it idle.
 */
public final class SlotRequest {
  public enum State {
    IDLE,
    QUEUED,
    GRANTED,
    REFUSED
  }

  /** Whether this only plays out what a dry-run limit would do. */
  final boolean dryRun;

  /** Runs under the lock when a wait ends by no call of the owner's. */
  final Runnable onSettled;

  private final List<Seat> seats = new ArrayList<>(1);
  private final List<Key> keys = new ArrayList<>(1);
  State state = State.IDLE;
  long arrival;
  long deadline;
  long grantedAt;
  @Nullable WaitGroup group;
  Clock.@Nullable Alarm timeout;

  public SlotRequest(boolean dryRun, Runnable onSettled) {
    this.dryRun = dryRun;
    this.onSettled = onSettled;
  }

  public State state() {
    return state;
  }

  public long grantedAt() {
    return grantedAt;
  }

  public int size() {
    return keys.size();
  }

  public Seat seat(int index) {
    return seats.get(index);
  }

  Key key(int index) {
    return keys.get(index);
  }

  public void add(FairQueue queue, Key key, Priority priority) {
    Flow flow = queue.join(key);
    if (size() == seats.size()) {
      seats.add(new Seat(queue, flow, priority));
    }
    Seat seat = seats.get(size());
    seat.queue = queue;
    seat.flow = flow;
    seat.priority = priority;
    seat.countsInTotal = !key.isAdditional();
    seat.block = Seat.Block.NONE;
    keys.add(key);
  }

  void clear() {
    for (int i = 0; i < size(); i++) {
      seat(i).queue.leave(seat(i).flow);
    }
    keys.clear();
    group = null;
    state = State.IDLE;
  }

  List<Seat> seats() {
    return size() == seats.size() ? seats : seats.subList(0, size());
  }

  boolean isBlocked() {
    for (int i = 0; i < size(); i++) {
      if (seat(i).blockNow(dryRun) != Seat.Block.NONE) {
        return true;
      }
    }
    return false;
  }

  /** Notes what blocks each seat. If nothing does, what did before keeps the blame. */
  void noteBlocks() {
    if (isBlocked()) {
      seats().forEach(seat -> seat.block = seat.blockNow(dryRun));
    }
  }
}
