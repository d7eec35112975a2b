package dev.penstock.engine.queue;

import dev.penstock.engine.key.Key;
import dev.penstock.engine.key.OverrideTable;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Mode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeSet;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The slots of one concurrency limit, and how long each key has held them. Guarded by the pod lock.
 *
 * <p>Turns follow start-time fair queueing (Goyal, Vin and Cheng, 1996). Each key's virtual time is
 * the slot time that it has used, divided by its weight, and the key with the least goes next. How
 * long a request will take is unknown, so an estimate is added when it starts and corrected when it
 * ends. A key that had nothing waiting joins at the queue's own virtual time: it saves up no
 * credit, yet goes ahead of any flood.
 *
 * <p>Invariants: {@code inFlight} is the sum over flows, and {@code queued} the sum over backlogs,
 * except that a request with several keys counts once.
 */
public final class FairQueue {
  private static final long FIRST_GUESS_NANOS = 1_000_000;

  private static final int MAX_SPARE_FLOWS = 256;
  private static final Flow.Limits NO_LIMITS = new Flow.Limits(Concurrency.UNLIMITED, 1);

  /** A policy's settings, worked out before any lock is taken. */
  public static final class Settings {
    private final Concurrency rule;
    private final boolean keyed;
    private final Flow.Limits usual;
    private final List<Flow.Limits> tiers = new ArrayList<>(0);
    private final OverrideTable<Flow.Limits> overrides = new OverrideTable<>();

    public Settings(Concurrency rule, boolean keyed) {
      this.rule = rule;
      this.keyed = keyed;
      this.usual = new Flow.Limits(rule.perKey(), 1);
      for (Concurrency.KeyOverride override : rule.overrides()) {
        Flow.Limits terms = new Flow.Limits(override.limit(), override.weight());
        if (!override.match().isEmpty()) {
          tiers.add(terms);
        }
        override.keys().forEach(key -> overrides.put(key, terms));
      }
    }

    private Flow.Limits limitsOf(Key key) {
      boolean hasTier = key.tier() != Key.NO_TIER && key.tier() < tiers.size();
      Flow.Limits otherwise = hasTier ? tiers.get(key.tier()) : usual;
      return key.isPreflight()
          ? NO_LIMITS
          : Objects.requireNonNullElse(overrides.get(key), otherwise);
    }
  }

  private final Long2ObjectHashMap<Flow> flows = new Long2ObjectHashMap<>();
  private final Queue<Flow> spare = new ArrayDeque<>();

  /** Flows with no request that have used more than their share, which must not be forgotten. */
  private final Queue<Flow> lingering = new ArrayDeque<>();

  private final Map<FlowBacklog.Owner, FlowBacklog> backlogsByOwner = new HashMap<>();
  private final TreeSet<FlowBacklog> backlogs = new TreeSet<>(FlowBacklog.SHEDDING_ORDER);
  private final VirtualTime virtualNow = new VirtualTime();
  private Settings settings;
  private Mode mode = Mode.DISABLED;
  private @Nullable AdaptiveLimit adaptive;
  private int inFlight;
  private int queued;
  private final HoldTime holdTime = new HoldTime();

  public FairQueue(Settings settings) {
    this.settings = settings;
  }

  /**
   * Cancels nothing. The caller then calls {@link #setMode}, and lets the scheduler {@link
   * SlotScheduler#reschedule}.
   */
  public void change(Settings next) {
    settings = next;
    for (Flow flow : flows.values()) {
      if (flow.key != null) {
        flow.limits = next.limitsOf(flow.key);
      }
    }
  }

  public void setMode(Mode next, long now) {
    mode = next;
    Integer min = settings.rule.adaptiveMin();
    // A dry run holds nothing back, so latency says nothing about its limit.
    if (min == null || mode != Mode.ENFORCE) {
      adaptive = null;
    } else if (adaptive == null) {
      adaptive = new AdaptiveLimit(min, settings.rule.total(), now);
    } else {
      adaptive.setBounds(min, settings.rule.total());
    }
  }

  /** Blocks nobody from now on. */
  public void open() {
    mode = Mode.DISABLED;
  }

  /** This and the two counts may be read without the lock, for metrics. */
  public int limit() {
    AdaptiveLimit found = adaptive;
    return found == null ? settings.rule.total() : found.limit();
  }

  public int inFlight() {
    return inFlight;
  }

  public int queued() {
    return queued;
  }

  public Concurrency rule() {
    return settings.rule;
  }

  /** About how long the queue takes to clear. */
  public long drainNanos() {
    return (long) ((queued + 1.0) * holdTime.atLeast() / Math.max(1, limit()));
  }

  boolean appliesTo(boolean dryRun) {
    return mode == (dryRun ? Mode.DRY_RUN : Mode.ENFORCE);
  }

  boolean isKeyed() {
    return settings.keyed;
  }

  boolean isFull() {
    return inFlight >= limit();
  }

  /** The slots that one flow could have at once. */
  int slotsFor(Flow flow) {
    return Math.min(limit(), flow.limits.limit());
  }

  /** A cautious guess at how long this flow's requests hold a slot; 0 until there is evidence. */
  long surelyHeldNanos(Flow flow) {
    return Math.min(holdTime.atLeast(), expectedHold(flow));
  }

  private long expectedHold(Flow flow) {
    long known = flow.holdTime.mean() == 0 ? holdTime.mean() : flow.holdTime.mean();
    return known == 0 ? FIRST_GUESS_NANOS : known;
  }

  Flow join(Key key) {
    Flow flow = flows.get(key.fingerprint());
    if (flow == null) {
      flow = spare.isEmpty() ? new Flow(settings.usual) : spare.remove();
      flow.fingerprint = key.fingerprint();
      flow.holdTime.clear();
      flow.used.setAll(virtualNow);
      flows.put(flow.fingerprint, flow);
    }
    flow.limits = settings.limitsOf(key);
    flow.users++;
    return flow;
  }

  void leave(Flow flow) {
    if (--flow.users == 0 && !flow.lingering) {
      if (hasUsedMoreThanShare(flow)) {
        flow.lingering = true;
        lingering.add(flow);
      } else {
        forget(flow);
      }
    }
    while (!lingering.isEmpty()
        && (lingering.size() > settings.rule.queueSize()
            || !hasUsedMoreThanShare(lingering.element()))) {
      Flow oldest = lingering.remove();
      oldest.lingering = false;
      if (oldest.users == 0) {
        forget(oldest);
      }
    }
  }

  private boolean hasUsedMoreThanShare(Flow flow) {
    return queued > 0 && flow.used.isAheadOf(virtualNow);
  }

  private void forget(Flow flow) {
    flows.remove(flow.fingerprint);
    flow.key = null;
    if (spare.size() < MAX_SPARE_FLOWS) {
      spare.add(flow);
    }
  }

  /**
   * A queue with no key of its own tells a flood from the rest by {@code caller}, another queue's.
   */
  void enqueue(SlotRequest request, Seat seat, Key key, Flow caller) {
    Flow flow = seat.flow;
    if (flow.key == null) {
      flow.key = key.copy();
    }
    FlowBacklog.Owner owner = new FlowBacklog.Owner(isKeyed() ? flow : caller, seat.priority);
    FlowBacklog backlog = backlogsByOwner.computeIfAbsent(owner, FlowBacklog::new);
    seat.backlog = backlog;
    if (backlog.requests.isEmpty()) {
      flow.used.raiseTo(seat.priority, virtualNow.at(seat.priority));
    } else {
      backlogs.remove(backlog);
    }
    backlog.requests.add(request);
    backlogs.add(backlog);
    queued += seat.countsInTotal ? 1 : 0;
  }

  void dequeue(SlotRequest request, Seat seat) {
    FlowBacklog backlog = Objects.requireNonNull(seat.backlog);
    backlogs.remove(backlog);
    backlog.requests.remove(request);
    if (backlog.requests.isEmpty()) {
      backlogsByOwner.remove(backlog.owner);
    } else {
      backlogs.add(backlog);
    }
    queued -= seat.countsInTotal ? 1 : 0;
  }

  /** The request to refuse if the queue is too long: the flood's newest. */
  @Nullable SlotRequest requestToShed() {
    return queued > settings.rule.queueSize() ? backlogs.first().requests.getLast() : null;
  }

  void take(Seat seat) {
    Flow flow = seat.flow;
    seat.estimatedNanos = Math.min(expectedHold(flow), settings.rule.queueTimeout().toNanos());
    // A key that something else held back catches up by a few requests, not by all that it missed.
    flow.used.raiseTo(seat.priority, virtualNow.at(seat.priority) - 4 * seat.estimatedNanos);
    virtualNow.raiseTo(seat.priority, seat.virtualTime());
    addSlotTime(seat, seat.estimatedNanos);
    flow.inFlight++;
    inFlight += seat.countsInTotal ? 1 : 0;
    if (adaptive != null) {
      adaptive.sawInFlight(inFlight);
    }
  }

  /** Frees a slot. Only a request that was {@code served} says how long requests take. */
  void release(Seat seat, long grantedAt, boolean served, long now) {
    Flow flow = seat.flow;
    long held = Math.max(1, now - grantedAt);
    addSlotTime(seat, held - seat.estimatedNanos);
    flow.inFlight--;
    inFlight -= seat.countsInTotal ? 1 : 0;
    if (served && seat.countsInTotal) {
      flow.holdTime.add(held);
      holdTime.add(held);
      if (adaptive != null) {
        adaptive.sample(grantedAt, now);
      }
    }
  }

  private void addSlotTime(Seat seat, long nanos) {
    // However long a stream was open, its key sits out no more than about one queue timeout.
    double gateNanos = (double) settings.rule.queueTimeout().toNanos() * Math.max(1, limit());
    long lead =
        seat.virtualTime() - virtualNow.at(seat.priority) + nanos / seat.flow.limits.weight();
    long maxLead = (long) Math.min(gateNanos, 1L << 60);
    seat.flow.used.set(seat.priority, virtualNow.at(seat.priority) + Math.min(lead, maxLead));
  }
}
