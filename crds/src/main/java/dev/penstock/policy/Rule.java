package dev.penstock.policy;

/** The kind of a limit, with that kind's settings. */
public sealed interface Rule permits Rate, Budget, Concurrency, PoolSpec {}
