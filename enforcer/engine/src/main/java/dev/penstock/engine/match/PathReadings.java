package dev.penstock.engine.match;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The ways in which an application might read one path, from raw to fully normalised. An ordinary
 * path has one reading, and finding that out allocates nothing.
 */
public final class PathReadings {
  private static final Pattern PARAMETERS = Pattern.compile(";[^/]*+");
  private static final Pattern SLASHES = Pattern.compile("[/\\\\]++");

  private final List<PathCursor> paths = new ArrayList<>(2);
  private int count;

  public int count() {
    return count;
  }

  public PathCursor get(int index) {
    return paths.get(index);
  }

  void read(String target) {
    count = 0;
    int query = target.indexOf('?');
    int end = query < 0 ? target.length() : query;
    if (isOrdinary(target, end)) {
      add(target, end, false);
      if (end > 1 && target.charAt(end - 1) == '/') {
        add(target, end - 1, false);
      }
      return;
    }
    String raw = target.substring(0, end);
    addEveryStep(raw);
    // No client should send a fragment. Some servers cut it off, and some take it for path.
    int fragment = raw.indexOf('#');
    if (fragment >= 0) {
      addEveryStep(raw.substring(0, fragment));
    }
  }

  private static boolean isOrdinary(String target, int end) {
    char before = 0;
    for (int i = 0; i < end; i++) {
      char c = target.charAt(i);
      boolean odd = c == '%' || c == ';' || c == '#' || c == '\\';
      if (odd || (before == '/' && c == '/') || (c == '.' && (before == '/' || i == 0))) {
        return false;
      }
      before = c;
    }
    return true;
  }

  private void addEveryStep(String raw) {
    String path = addIfNew(raw, false);
    path = addIfNew(PARAMETERS.matcher(path).replaceAll(""), false);
    path = addIfNew(decode(path), false);
    path = addIfNew(mergeSlashes(path), false);
    addIfNew(mergeSlashes(removeDotSegments(path)), true);
  }

  private static String decode(String path) {
    StringBuilder decoded = new StringBuilder(path.length());
    Slices.decode(path, 0, path.length(), false, decoded);
    return decoded.toString();
  }

  private static String mergeSlashes(String path) {
    String merged = SLASHES.matcher(path).replaceAll("/");
    boolean trailing = merged.length() > 1 && merged.endsWith("/");
    return trailing ? merged.substring(0, merged.length() - 1) : merged;
  }

  /**
   * Resolves {@code .} and {@code ..} as in RFC 3986, section 5.2.4. The result starts with a
   * slash.
   */
  public static String removeDotSegments(String path) {
    Deque<String> kept = new ArrayDeque<>();
    for (String segment : path.substring(path.startsWith("/") ? 1 : 0).split("/", -1)) {
      switch (segment) {
        case "." -> {}
        case ".." -> kept.pollLast();
        default -> kept.addLast(segment);
      }
    }
    if (path.endsWith("/.") || path.endsWith("/..")) {
      kept.addLast("");
    }
    return "/" + String.join("/", kept);
  }

  private String addIfNew(String path, boolean dotsResolved) {
    if (count == 0 || !get(count - 1).text().equals(path)) {
      add(path, path.length(), dotsResolved);
    }
    return path;
  }

  private void add(String text, int length, boolean dotsResolved) {
    if (count == paths.size()) {
      paths.add(new PathCursor());
    }
    paths.get(count++).set(text, length, dotsResolved);
  }
}
