/**
 * The rules of pools, shared by the operator's ledger and a lone enforcer's.
 *
 * <p>{@code PoolAccounting} decides, {@code CallQueue} keeps callers who wait, and {@link
 * dev.penstock.engine.pool.Ledger} lets no answer out before a {@link
 * dev.penstock.engine.pool.LedgerStorage} has made it durable.
 */
package dev.penstock.engine.pool;
