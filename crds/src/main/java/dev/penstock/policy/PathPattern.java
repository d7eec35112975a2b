package dev.penstock.policy;

import java.util.List;

/**
 * A path such as {@code /tables/{table}/*}.
 *
 * @param text as the user wrote it
 * @param segments none for {@code /} and {@code /*}
 * @param prefix whether a final {@code /*} also takes in everything below the segments
 */
public record PathPattern(String text, List<Segment> segments, boolean prefix) {
  /**
   * A literal (never empty, percent-decoded, in lower case), or the name of a parameter that stands
   * for any one segment.
   */
  public record Segment(String text, boolean parameter) {}

  /** The position of the segment {@code {name}}, or -1. */
  public int indexOfParameter(String name) {
    return segments.indexOf(new Segment(name, true));
  }
}
