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
  private static final Pattern SLASHES = Pattern.compile("//++");
  private static final Pattern ESCAPED_SLASH = Pattern.compile("%2[fF]");

  private final List<PathCursor> paths = new ArrayList<>(2);
  private int count;
  private int countForKeys;

  public int count() {
    return count;
  }

  /** How many of the first readings give path parameters. The rest are for matching alone. */
  public int countForKeys() {
    return countForKeys;
  }

  public PathCursor get(int index) {
    return paths.get(index);
  }

  void clear() {
    while (count > 0) {
      paths.get(--count).set("", 0, false);
    }
  }

  void read(String target) {
    clear();
    int query = target.indexOf('?');
    int end = query < 0 ? target.length() : query;
    if (isOrdinary(target, end)) {
      add(target, end, true);
      if (end > 1 && target.charAt(end - 1) == '/') {
        add(target, end - 1, true);
      }
      countForKeys = count;
      return;
    }
    String raw = target.substring(0, end);
    addEveryStep(raw);
    // No client should send a fragment. Some servers cut it off, and some take it for path.
    int fragment = raw.indexOf('#');
    if (fragment >= 0) {
      addEveryStep(raw.substring(0, fragment));
    }
    countForKeys = count;
    // Only this one fits a pattern that has a semicolon or a backslash, however it is spelt.
    addIfNew(mergeSlashes(decode(raw)), true);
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
    addIfNew(raw, false);
    String bare = addIfNew(PARAMETERS.matcher(raw).replaceAll(""), false);
    String decoded = decode(bare);
    boolean hasEscapedSlash = ESCAPED_SLASH.matcher(bare).find();
    if (hasEscapedSlash) {
      addIfNew(mergeSlashes(addIfNew(decodeSegments(bare), true)), true);
    }
    String whole = bare.length() == raw.length() ? decoded : decode(raw);
    if (whole.contains("..") || whole.contains("/./")) {
      // What a ".." removes depends on what counts as a segment, so each kind of server has a form.
      String segments = decodeSegments(raw);
      addResolved(segments); // An escaped slash and an empty segment count, as in RFC 3986.
      addResolved(segments.replace('\\', '/')); // The same for a parser of browsers' URLs.
      addResolved(mergeSlashes(whole)); // Slashes are decoded and merged, and parameters stay.
      addResolved(decoded); // Parameters go, and empty segments stay.
    }
    addIfNew(decoded, true);
    addResolved(addIfNew(mergeSlashes(decoded.replace('\\', '/')), true));
  }

  private void addResolved(String decoded) {
    addIfNew(mergeSlashes(removeDotSegments(decoded)), true);
  }

  /** As routers do that split a path first, and so take an escaped slash for part of a segment. */
  private static String decodeSegments(String path) {
    return decode(ESCAPED_SLASH.matcher(path).replaceAll("" + PathCursor.SLASH_IN_SEGMENT));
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

  private String addIfNew(String path, boolean decoded) {
    for (int i = 0; i < count; i++) {
      if (get(i).text().equals(path)) {
        return path;
      }
    }
    add(path, path.length(), decoded);
    return path;
  }

  private void add(String text, int length, boolean decoded) {
    if (count == paths.size()) {
      paths.add(new PathCursor());
    }
    paths.get(count++).set(text, length, decoded);
  }
}
