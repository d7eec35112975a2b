package dev.penstock.engine.bucket;

/** What has to agree before a request may spend from a shared bucket. */
enum SharingMode {
  /** There is no store, or it is away. */
  SHARES,

  /** The store is just back, and may not have heard yet what other pods spent without it. */
  BOTH,

  LEASES
}
