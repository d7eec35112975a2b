package dev.penstock.operator.memory;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The memory that the leader keeps for namespaces, and what each has taken. Thread-safe.
 *
 * <p>When it is overdrawn, the namespace that takes the most is suspended: the leader drops all
 * that it keeps of it, and leaves its ConfigMap as it is. Taking memory back, instead of refusing
 * more, means that the order in which objects arrive does not decide who is served.
 */
public final class NamespaceBudget {
  private static final Logger LOG = LoggerFactory.getLogger(NamespaceBudget.class);

  private enum State {
    SERVED,
    SUSPENDED,
    /** Its objects are kept again, but some are still missing. */
    LOADING
  }

  private static final class Account {
    final Map<Object, Long> charges = new HashMap<>();
    long bytes;
    State state = State.SERVED;
    boolean changed;
  }

  private final long capacity;
  private final Map<String, Account> accounts = new HashMap<>();
  private final List<Consumer<String>> onSuspend = new ArrayList<>();
  private long used;

  public NamespaceBudget(long capacity) {
    this.capacity = capacity;
  }

  /** The listener runs under this object's lock, so it may take no lock that a charger holds. */
  public synchronized void onSuspend(Consumer<String> listener) {
    onSuspend.add(listener);
  }

  /** Sets what one owner keeps for a namespace. Zero releases it. May suspend any namespace. */
  public synchronized void charge(String namespace, Object owner, long bytes) {
    Account account = accounts.computeIfAbsent(namespace, _ -> new Account());
    Long before = bytes == 0 ? account.charges.remove(owner) : account.charges.put(owner, bytes);
    long growth = bytes - (before == null ? 0 : before);
    account.bytes += growth;
    used += growth;
    if (account.bytes == 0 && account.state == State.SERVED) {
      accounts.remove(namespace);
    }
    while (used > capacity && largest().isPresent()) {
      suspend(largest().orElseThrow().getKey());
    }
  }

  /** Does nothing if the namespace is suspended already. */
  public synchronized void suspend(String namespace) {
    Account account = accounts.computeIfAbsent(namespace, _ -> new Account());
    if (account.state != State.SUSPENDED) {
      LOG.warn(
          "Suspending the namespace {}, which takes {} of the {} KiB for all namespaces",
          namespace,
          account.bytes >> 10,
          capacity >> 10);
      restart(account, State.SUSPENDED);
      onSuspend.forEach(listener -> listener.accept(namespace));
    }
  }

  /** The margins keep two namespaces from suspending each other in turn. */
  public synchronized boolean hasCapacityFor(long bytes) {
    long most = largest().map(named -> named.getValue().bytes).orElse(0L);
    return bytes <= (capacity - used) / 4 * 3 || bytes < most / 2;
  }

  /** From now on a suspended namespace's objects are kept again. */
  public synchronized void startLoading(String namespace) {
    restart(accounts.computeIfAbsent(namespace, _ -> new Account()), State.LOADING);
  }

  /** Returns false if the namespace has been suspended again meanwhile. */
  public synchronized boolean finishLoading(String namespace) {
    Account account = accounts.get(namespace);
    if (account != null && account.state == State.LOADING) {
      account.state = State.SERVED;
    }
    return isServed(namespace);
  }

  /** Whether one of a suspended namespace's objects has changed since the last call. */
  public synchronized boolean takeChanged(String namespace) {
    Account account = accounts.get(namespace);
    if (account == null || !account.changed) {
      return false;
    }
    account.changed = false;
    return true;
  }

  public synchronized void markChanged(String namespace) {
    Objects.requireNonNull(accounts.get(namespace)).changed = true;
  }

  public boolean isServed(String namespace) {
    return stateOf(namespace) == State.SERVED;
  }

  public boolean isSuspended(String namespace) {
    return stateOf(namespace) == State.SUSPENDED;
  }

  private synchronized State stateOf(String namespace) {
    Account account = accounts.get(namespace);
    return account == null ? State.SERVED : account.state;
  }

  public synchronized double fractionUsed() {
    return (double) used / capacity;
  }

  public synchronized long countSuspended() {
    return accounts.values().stream().filter(account -> account.state != State.SERVED).count();
  }

  private void restart(Account account, State state) {
    used -= account.bytes;
    account.bytes = 0;
    account.charges.clear();
    account.state = state;
  }

  private Optional<Map.Entry<String, Account>> largest() {
    return accounts.entrySet().stream()
        .filter(named -> named.getValue().state != State.SUSPENDED && named.getValue().bytes > 0)
        .max(Comparator.comparingLong(named -> named.getValue().bytes));
  }
}
