/**
 * The one validator, behind {@code penstock check}, the webhook, the reconciler and the enforcer.
 *
 * <p>Text becomes a tree of {@code Node}s, typed as kubectl would type them. The section readers
 * walk it through {@code Field}s, which record a fault and hand back a stand-in value, so that one
 * pass finds every fault. What was built from stand-ins is thrown away.
 */
package dev.penstock.policy.read;
