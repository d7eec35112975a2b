/**
 * The one validator, behind {@code penstock check}, the webhook, the reconciler and the enforcer.
 *
 * <p>Text becomes a tree of {@code Node}s, typed as kubectl would type them. The section readers
 * walk it through {@code Field}s, which record an error and hand back a placeholder value, so that
 * one pass finds every error. What was built from placeholders is thrown away.
 */
package dev.penstock.policy.read;
