package dev.penstock.cli.common;

/**
 * The bytes that a log can make a replay keep, by purpose. Together they are seven eighths of the
 * heap, and the rest is for reading and sorting.
 */
public final class HeapShares {
  private static final long HEAP = Runtime.getRuntime().maxMemory();

  /** Keys' buckets, in all pods of the new and the old policies. */
  public static final long BUCKETS = HEAP / 4;

  /** Requests that wait or run. */
  public static final long OPEN_REQUESTS = HEAP / 4;

  /** The requests of one whole second, until they are spread over it. */
  public static final long SPREAD_SECOND = HEAP / 4;

  /** One ranking of refused keys. A comparison has four. */
  public static final long RANKING = HEAP / 32;

  private HeapShares() {}
}
