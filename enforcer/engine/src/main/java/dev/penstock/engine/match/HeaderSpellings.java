package dev.penstock.engine.match;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * The other names under which an application may find a header. CGI and its heirs, such as WSGI,
 * Rack and PHP, make {@code HTTP_X_TENANT} of both {@code X-Tenant} and {@code X_Tenant}.
 */
final class HeaderSpellings {
  /** Each separator doubles the spellings. Past this many, the rest change together. */
  private static final int MAX_SEPARATORS = 6;

  /** By the names in policies, never by a client's. */
  private static final Map<String, List<String>> OTHERS = new ConcurrentHashMap<>();

  private HeaderSpellings() {}

  static List<String> otherThan(String name) {
    return OTHERS.computeIfAbsent(name, HeaderSpellings::list);
  }

  private static List<String> list(String name) {
    int[] separators =
        IntStream.range(0, name.length())
            .filter(at -> "-_".indexOf(name.charAt(at)) >= 0)
            .toArray();
    List<String> others = new ArrayList<>();
    for (int swapped = 1; swapped < 1 << Math.min(separators.length, MAX_SEPARATORS); swapped++) {
      char[] spelling = name.toCharArray();
      for (int i = 0; i < separators.length; i++) {
        if ((swapped >> Math.min(i, MAX_SEPARATORS - 1) & 1) == 1) {
          spelling[separators[i]] = spelling[separators[i]] == '-' ? '_' : '-';
        }
      }
      others.add(new String(spelling));
    }
    return List.copyOf(others);
  }
}
