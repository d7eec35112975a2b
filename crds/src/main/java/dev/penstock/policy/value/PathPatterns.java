package dev.penstock.policy.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.PathPattern;
import dev.penstock.policy.PathPattern.Segment;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the {@code path} of a match. */
public final class PathPatterns {
  private static final Pattern PARAMETER = Pattern.compile("\\{[A-Za-z_][-\\w]*}");
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final int MAX_LENGTH = 1024;

  private PathPatterns() {}

  public static PathPattern parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw invalid(text, "is longer than " + MAX_LENGTH + " characters");
    }
    if (!text.startsWith("/")) {
      throw invalid(text, "must start with /");
    }
    if (text.contains("?") || text.contains("#")) {
      throw invalid(text, "has a query or a fragment, which matching does not look at");
    }
    if (text.contains("//")) {
      throw invalid(text, "has an empty segment");
    }
    boolean prefix = text.endsWith("/*");
    List<Segment> segments = new ArrayList<>();
    for (String written : text.substring(1, text.length() - (prefix ? 1 : 0)).split("/", -1)) {
      if (PARAMETER.matcher(written).matches()) {
        var parameter = new Segment(written.substring(1, written.length() - 1), true);
        if (segments.contains(parameter)) {
          throw invalid(text, "has " + written + " twice");
        }
        segments.add(parameter);
      } else if (!written.isEmpty()) {
        segments.add(new Segment(literal(text, written), false));
      }
    }
    return new PathPattern(text, List.copyOf(segments), prefix);
  }

  private static String literal(String path, String written) {
    if (written.contains("*")) {
      throw invalid(path, "may have * only as a final /*; {name} stands for any one segment");
    }
    if (written.contains("{") || written.contains("}")) {
      throw invalid(path, "may have braces only around a name that is a whole segment, as in {id}");
    }
    if (BROKEN_ESCAPE.matcher(written).find()) {
      throw invalid(path, "has a % that begins no escape; write %25");
    }
    String decoded = URLDecoder.decode(written.replace("+", "%2B"), UTF_8);
    if (decoded.equals(".") || decoded.equals("..") || decoded.contains("/")) {
      throw invalid(path, "has a dot segment or an escaped slash; write the path that it leads to");
    }
    return lowerCase(decoded);
  }

  /**
   * Lowers one character at a time, as the engine does with a request's path. {@link
   * String#toLowerCase} spells a final Σ and İ in other ways, which no request would match.
   */
  public static String lowerCase(String segment) {
    var lower = new StringBuilder();
    segment.chars().forEach(c -> lower.append(Character.toLowerCase((char) c)));
    return lower.toString();
  }

  private static IllegalArgumentException invalid(String path, String cause) {
    return new IllegalArgumentException(Spelling.quote(path) + " " + cause);
  }
}
