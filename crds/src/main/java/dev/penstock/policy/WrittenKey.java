package dev.penstock.policy;

import dev.penstock.policy.address.IpAddress;
import java.util.List;

/**
 * A key as an override names it.
 *
 * @param parts one for each part of the limit's key, or none for {@link #NONE}. A part is a {@link
 *     KeyHash} or a plain value, spelled as the engine reads it from a request: a path parameter in
 *     lower case, an address as {@link IpAddress#appendKey} writes it.
 */
public record WrittenKey(List<String> parts) {
  /** The key that requests share when a part of theirs is missing or empty. */
  public static final WrittenKey NONE = new WrittenKey(List.of());

  public static final String NONE_TEXT = "(none)";
  public static final String PART_SEPARATOR = " / ";
}
