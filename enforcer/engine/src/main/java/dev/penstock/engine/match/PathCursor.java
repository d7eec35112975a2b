package dev.penstock.engine.match;

import dev.penstock.policy.PathPattern;
import java.util.List;

/** One reading of a request's path, walked segment by segment. Reused from request to request. */
public final class PathCursor {
  /** The position after the last segment. */
  static final int END = -1;

  /** Stands for a slash that does not end its segment. No text has this noncharacter. */
  static final char SLASH_IN_SEGMENT = '\uffff';

  private String text = "";
  private int length;
  private boolean decoded;

  void set(String text, int length, boolean decoded) {
    this.decoded = decoded;
    this.text = text;
    this.length = length;
  }

  String text() {
    return text;
  }

  int first() {
    int start = length > 0 && text.charAt(0) == '/' ? 1 : 0;
    return start == length ? END : start;
  }

  int endOf(int segment) {
    return Slices.find(text, '/', segment, length);
  }

  /** The segment after the one that ends at {@code end}. A trailing slash starts an empty one. */
  int after(int end) {
    return end == length ? END : end + 1;
  }

  public boolean fits(PathPattern pattern) {
    List<PathPattern.Segment> segments = pattern.segments();
    int at = first();
    for (int i = 0; i < segments.size(); i++) {
      if (at == END) {
        return false;
      }
      int end = endOf(at);
      PathPattern.Segment wanted = segments.get(i);
      if (wanted.parameter()
          ? end == at
          : !Slices.equalsIgnoringCase(text, at, end, wanted.text())) {
        return false;
      }
      at = after(end);
    }
    return at == END || pattern.prefix();
  }

  /** Appends the segment at {@code index}, which must exist, decoded and in lower case. */
  public void appendSegment(int index, StringBuilder out) {
    int at = first();
    for (int i = 0; i < index; i++) {
      at = after(endOf(at));
    }
    int start = out.length();
    int end = endOf(at);
    if (decoded) {
      out.append(text, at, end);
    } else {
      Slices.decode(text, at, Slices.find(text, ';', at + 1, end), false, out);
    }
    for (int i = start; i < out.length(); i++) {
      char c = out.charAt(i);
      char folded = c == SLASH_IN_SEGMENT ? '/' : Slices.lowerCase(c);
      if (folded != c) {
        out.setCharAt(i, folded);
      }
    }
  }
}
