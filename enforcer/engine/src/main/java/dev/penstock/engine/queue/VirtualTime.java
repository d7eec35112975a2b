package dev.penstock.engine.queue;

/**
 * Slot time divided by weight, one reading for each priority. Readings may wrap around, so only
 * their differences mean anything.
 */
final class VirtualTime {
  private final long[] nanos = new long[Priority.values().length];

  @SuppressWarnings("EnumOrdinal")
  long at(Priority priority) {
    return nanos[priority.ordinal()];
  }

  @SuppressWarnings("EnumOrdinal")
  void set(Priority priority, long value) {
    nanos[priority.ordinal()] = value;
  }

  void setAll(VirtualTime other) {
    System.arraycopy(other.nanos, 0, nanos, 0, nanos.length);
  }

  void raiseTo(Priority priority, long value) {
    if (value - at(priority) > 0) {
      set(priority, value);
    }
  }

  boolean isAheadOf(VirtualTime other) {
    for (int i = 0; i < nanos.length; i++) {
      if (nanos[i] - other.nanos[i] > 0) {
        return true;
      }
    }
    return false;
  }
}
