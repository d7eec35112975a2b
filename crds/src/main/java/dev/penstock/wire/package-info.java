/**
 * What the operator and the pods say to each other. Either side may be the newer one, so readers
 * skip fields that they do not know, and a version changes only when skipping would be wrong.
 */
package dev.penstock.wire;
