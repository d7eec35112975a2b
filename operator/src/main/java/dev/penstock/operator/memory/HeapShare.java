package dev.penstock.operator.memory;

/**
 * What tenants can make the operator keep, and the part of the heap that each kind may fill.
 *
 * <p>The rest is for the operator itself and for input that is being read. Shares do not borrow
 * from each other, so that holds can never keep out the connection that would delete one.
 */
public enum HeapShare {
  NAMESPACES(25),
  CONNECTIONS(15),
  HOLDS(15),
  WAITING_CALLS(7);

  private final int percent;

  HeapShare(int percent) {
    this.percent = percent;
  }

  public long bytes() {
    return bytesOf(Runtime.getRuntime().maxMemory());
  }

  long bytesOf(long heap) {
    return heap / 100 * percent;
  }
}
