/**
 * The two admission webhooks: one gives labelled pods an enforcer, the other refuses invalid
 * policies.
 *
 * <p>Pods are edited as JSON trees, so fields of a Kubernetes newer than this build pass untouched.
 */
package dev.penstock.operator.admission;
