/**
 * Keeps an engine current. {@link dev.penstock.runtime.Enforcer} is the way in.
 *
 * <p>Policies are read, applied and reported on one thread, the <em>control thread</em>, so the
 * classes that do so need no locks, and no request ever waits for them.
 */
package dev.penstock.runtime;
