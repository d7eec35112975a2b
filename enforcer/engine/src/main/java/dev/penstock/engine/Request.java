package dev.penstock.engine;

import dev.penstock.engine.match.RequestHead;

/**
 * A request, or any piece of work described as one. The engine reads it only until the verdict.
 * {@link RequestHead} has the methods to implement.
 */
public interface Request extends RequestHead {}
