package dev.penstock.engine;

import dev.penstock.policy.IpAddress;
import org.jspecify.annotations.Nullable;

/**
 * What the engine reads of a request, and only within {@link Ticket#admit} and {@link Ticket#poll}.
 * All of it is text, so bytes past ASCII have been read as UTF-8, and no value changes afterwards.
 */
public interface Request {
  String method();

  /** The path and the query, as they were sent. */
  String target();

  @Nullable String host();

  /** The other end of the connection. */
  @Nullable IpAddress peer();

  /** One of a header's values, or null past the last. Called with 0, 1, 2 and so on. */
  @Nullable CharSequence header(String lowerCaseName, int index);
}
