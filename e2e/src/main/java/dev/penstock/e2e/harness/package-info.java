/**
 * A whole Penstock on one machine, for the demo, the tests and the benchmarks: an API server, and
 * the operator and the enforcers as real processes. There is no node, so the harness does a
 * kubelet's part: it fills each pod's volumes, starts its enforcer and reports it ready.
 */
package dev.penstock.e2e.harness;
