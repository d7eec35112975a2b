package dev.penstock.engine.stats;

/**
 * What one limit made of a request. A request that another limit refuses, or whose client leaves
 * while it waits, has no outcome at this one. A running request may have a second: a budget may
 * interrupt or pace it.
 */
public enum Outcome {
  ADMITTED,
  /** Admitted after this limit made it wait, or in dry run would have. */
  DELAYED,
  REFUSED,
  WOULD_REFUSE,
  INTERRUPTED
}
