package dev.penstock.policy.value;

import java.util.Collection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How users' words are repeated in messages, and guessed at when they are misspelt. */
public final class Spelling {
  private static final int LONGEST_QUOTE = 60;

  private Spelling() {}

  public static String quote(String text) {
    return '"' + printable(text, LONGEST_QUOTE) + '"';
  }

  /** Cuts text short and escapes whatever a terminal would obey or hide. */
  public static String printable(String text, int maxLength) {
    var out = new StringBuilder();
    for (int at = 0, count = 0; at < text.length(); count++) {
      if (count == maxLength) {
        return out + "...";
      }
      int c = text.codePointAt(at);
      at += Character.charCount(c);
      int type = Character.getType(c);
      if (type == Character.CONTROL
          || type == Character.FORMAT
          || type == Character.SURROGATE
          || (c != ' ' && Character.isSpaceChar(c))) {
        out.append("\\u%04x".formatted(c));
      } else {
        out.appendCodePoint(c);
      }
    }
    return out.toString();
  }

  /** The candidate that a typo would turn into {@code word}, if there is one. */
  public static @Nullable String closest(String word, Collection<String> candidates) {
    String best = null;
    int fewestEdits = Math.min(3, Math.max(1, word.length() / 3)) + 1;
    for (String candidate : candidates) {
      if (Math.abs(candidate.length() - word.length()) < fewestEdits) {
        int edits = edits(word.toLowerCase(Locale.ROOT), candidate.toLowerCase(Locale.ROOT));
        if (edits < fewestEdits) {
          fewestEdits = edits;
          best = candidate;
        }
      }
    }
    return best;
  }

  /** The end of a message about a word that is none of the candidates. */
  public static String suggest(String word, Collection<String> candidates) {
    String closest = closest(word, candidates);
    return closest != null
        ? "did you mean " + quote(closest) + "?"
        : "expected " + (candidates.size() > 1 ? "one of " : "") + String.join(", ", candidates);
  }

  /** Levenshtein's distance, with two swapped neighbours as one edit. */
  private static int edits(String a, String b) {
    int[][] distance = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          distance[i][j] = i + j;
          continue;
        }
        int replace = distance[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        int best = Math.min(replace, Math.min(distance[i - 1][j], distance[i][j - 1]) + 1);
        boolean swapped =
            i > 1
                && j > 1
                && a.charAt(i - 1) == b.charAt(j - 2)
                && a.charAt(i - 2) == b.charAt(j - 1);
        distance[i][j] = swapped ? Math.min(best, distance[i - 2][j - 2] + 1) : best;
      }
    }
    return distance[a.length()][b.length()];
  }
}
