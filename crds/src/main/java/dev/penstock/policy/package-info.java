/**
 * A ThrottlePolicy after validation: immutable, with every default filled in. Whoever holds one of
 * these types may rely on every rule of the policy language.
 */
package dev.penstock.policy;
