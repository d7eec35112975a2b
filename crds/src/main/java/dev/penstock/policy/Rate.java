package dev.penstock.policy;

import java.time.Duration;

/** A limit on requests. Each takes one token, and may wait up to {@code maxDelay} for it. */
public record Rate(Buckets buckets, Duration maxDelay) implements Rule {}
