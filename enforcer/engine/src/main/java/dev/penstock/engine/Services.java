package dev.penstock.engine;

import dev.penstock.engine.bucket.Bank;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.queue.Scheduler;
import dev.penstock.engine.time.Clock;

/** What all the parts of one engine share. */
record Services(Clock clock, Observer observer, Locks locks, Bank bank, Scheduler scheduler) {}
