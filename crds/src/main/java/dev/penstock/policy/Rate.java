package dev.penstock.policy;

import java.time.Duration;

/** Requests, paid in advance: one token each, waited for up to {@code maxDelay}. */
public record Rate(Buckets buckets, Duration maxDelay) implements Rule {}
