package dev.penstock.engine.queue;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Requests in order of arrival, any of which can leave in constant time. */
final class WaitList {
  /** One request's place in one such list. */
  static final class Place {
    private final SlotRequest request;
    private @Nullable Place before;
    private @Nullable Place after;

    Place(SlotRequest request) {
      this.request = request;
    }
  }

  private @Nullable Place first;
  private @Nullable Place last;
  private int size;

  int size() {
    return size;
  }

  boolean isEmpty() {
    return size == 0;
  }

  SlotRequest first() {
    return Objects.requireNonNull(first).request;
  }

  SlotRequest last() {
    return Objects.requireNonNull(last).request;
  }

  void add(Place place) {
    place.before = last;
    if (last == null) {
      first = place;
    } else {
      last.after = place;
    }
    last = place;
    size++;
  }

  void remove(Place place) {
    if (place.before == null) {
      first = place.after;
    } else {
      place.before.after = place.after;
    }
    if (place.after == null) {
      last = place.before;
    } else {
      place.after.before = place.before;
    }
    place.before = null;
    place.after = null;
    size--;
  }
}
