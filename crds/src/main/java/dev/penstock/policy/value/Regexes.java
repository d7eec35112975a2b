package dev.penstock.policy.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.PatternSyntaxException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Compiles one policy's regexes. RE2/J writes counted repeats out in full, so a regex of a few
 * bytes can fill the heap: each is measured first.
 */
public final class Regexes {
  private static final int MAX_BYTES = 1024;
  private static final int MAX_REPEATS = 1000;
  private static final int MAX_SIZE = 5000;
  private static final int MAX_SIZE_OF_POLICY = 200_000;
  private static final int SIZE_OF_UNICODE_CLASS = 150;
  private static final Pattern UNICODE_CLASS = Pattern.compile("\\\\[pP]");

  /** One piece of a regex: a counted repeat (groups 1 and 2), quoted text, an escape or a class. */
  private static final Pattern PIECE =
      Pattern.compile(
          "(?s)\\{(\\d++)(?:,(\\d*+))?}"
              + "|\\\\Q.*?(?:\\\\E|\\z)"
              + "|\\\\[xpP]\\{[^}]*+}|\\\\."
              + "|\\[\\^?+]?+(?:\\[:\\^?[a-z]++:]|\\\\.|[^]])*+]"
              + "|\\(\\?[-imsU]*+\\)"
              + "|.");

  // RE2/J's case tables are older than the JDK's, and it loops for ever on some letters that they
  // disagree about, such as U+1C80, also inside a range.
  private static final Pattern IGNORES_CASE = Pattern.compile("\\(\\?[msU]*+i");
  private static final Pattern BEYOND_FOLDING =
      Pattern.compile("[^\\x00-\\u0fff]|\\\\x\\{0*+\\p{XDigit}{4}");

  /** The size of a part with its repeats written out, and the most copies that this makes. */
  private record Extent(long size, long copies) {
    static final Extent NOTHING = new Extent(0, 1);

    Extent then(Extent next) {
      return new Extent(size + next.size, Math.max(copies, next.copies));
    }
  }

  private long sizeOfPolicy;

  public com.google.re2j.Pattern compile(String regex) {
    if (regex.getBytes(UTF_8).length > MAX_BYTES) {
      throw new IllegalArgumentException("is longer than 1 KiB");
    }
    if (IGNORES_CASE.matcher(regex).find() && BEYOND_FOLDING.matcher(regex).find()) {
      throw new IllegalArgumentException(
          "cannot ignore letter case and also name characters from U+1000 on");
    }
    sizeOfPolicy += measure(regex) + sizeOfUnicodeClasses(regex);
    if (sizeOfPolicy > MAX_SIZE_OF_POLICY) {
      throw new IllegalArgumentException(
          "takes this policy's regexes past 200,000 characters with their repeats written out");
    }
    try {
      return com.google.re2j.Pattern.compile(regex);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "is not an RE2 regex: " + e.getDescription() + " at " + Spelling.quote(e.getPattern()),
          e);
    }
  }

  /** Each class such as {@code \pL} has a table of its own, as large as many characters. */
  public static long sizeOfUnicodeClasses(String regex) {
    return SIZE_OF_UNICODE_CLASS * UNICODE_CLASS.matcher(regex).results().count();
  }

  private static long measure(String regex) {
    Deque<Extent> enclosing = new ArrayDeque<>();
    Extent before = Extent.NOTHING;
    Extent last = Extent.NOTHING;
    for (Matcher piece = PIECE.matcher(regex); piece.find(); ) {
      String text = piece.group();
      if (piece.group(1) != null) {
        long times = Math.max(1, Math.max(count(piece.group(1)), count(piece.group(2))));
        last = new Extent(last.size() * times, last.copies() * times);
      } else if (text.equals("(")) {
        enclosing.push(before.then(last));
        before = Extent.NOTHING;
        last = Extent.NOTHING;
      } else if (text.equals(")") && !enclosing.isEmpty()) {
        last = before.then(last).then(new Extent(2, 1));
        before = enclosing.pop();
      } else if ("*+?".contains(text) || text.startsWith("(?") || text.equals("\\Q\\E")) {
        // A repeat that follows one of these still applies to what came before it.
        last = last.then(new Extent(1, 1));
      } else {
        before = before.then(last);
        last = new Extent(text.startsWith("\\Q") ? text.length() : 1, 1);
      }
      if (last.copies() > MAX_REPEATS) {
        throw new IllegalArgumentException("has repeats that multiply to more than 1,000");
      }
      if (before.then(last).size() > MAX_SIZE) {
        throw new IllegalArgumentException(
            "is longer than 5,000 characters with its repeats written out");
      }
    }
    return before.then(last).size();
  }

  private static long count(@Nullable String digits) {
    if (digits == null || digits.isEmpty()) {
      return 0;
    }
    return digits.length() > 9 ? Integer.MAX_VALUE : Long.parseLong(digits);
  }
}
