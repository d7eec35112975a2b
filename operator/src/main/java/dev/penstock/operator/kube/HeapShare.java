package dev.penstock.operator.kube;

/**
 * What pods can make the operator keep, and the part of the heap that each kind may fill.
 *
 * <p>Together they have half. The rest is for policies, their counts and calls under way. They do
 * not borrow from each other, so that holds can never keep out the connection that would delete
 * one.
 */
public enum HeapShare {
  CONNECTIONS(20),
  HOLDS(20),
  WAITING_CALLS(10);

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
