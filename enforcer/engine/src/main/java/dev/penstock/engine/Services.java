package dev.penstock.engine;

import dev.penstock.engine.bucket.Bank;
import dev.penstock.engine.bucket.Purse;
import dev.penstock.engine.lock.Locks;
import dev.penstock.engine.queue.Scheduler;
import dev.penstock.engine.time.Clock;

/**
 * What all the parts of one engine share.
 *
 * @param podPurse for whoever holds the pod lock, so that bills, which may be kept long, need none
 */
record Services(
    Clock clock, Observer observer, Locks locks, Bank bank, Scheduler scheduler, Purse podPurse) {}
