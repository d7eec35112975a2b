package dev.penstock.engine.match;

import dev.penstock.policy.IpAddress;
import dev.penstock.policy.IpRange;
import dev.penstock.policy.Match;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A policy's list of matches. Where a request can be read in several ways, the doubt goes against
 * it: {@link #mayMatch} is for what limits a request, {@link #surelyMatches} for what favours it.
 */
public record RequestMatcher(List<Match> entries, List<IpRange> trustedProxies) {
  public boolean mayMatch(ParsedRequest parsed) {
    for (int i = 0; i < entries.size(); i++) {
      if (mismatchOf(entries.get(i), parsed) == null) {
        return true;
      }
    }
    return false;
  }

  public boolean surelyMatches(ParsedRequest parsed) {
    if (entries.isEmpty()) {
      return false;
    }
    PathReadings paths = parsed.paths();
    for (int i = 0; i < paths.count(); i++) {
      if (!surelyMatches(parsed, paths.get(i))) {
        return false;
      }
    }
    return true;
  }

  private boolean surelyMatches(ParsedRequest parsed, PathCursor path) {
    for (int i = 0; i < entries.size(); i++) {
      Match entry = entries.get(i);
      if ((entry.path() == null || path.fits(entry.path()))
          && mismatchBesidesPath(entry, parsed, true) == null) {
        return true;
      }
    }
    return false;
  }

  /** The first field of {@code entry} that no reading of the request fits, or null. */
  public @Nullable String mismatchOf(Match entry, ParsedRequest parsed) {
    boolean fits = entry.path() == null;
    for (int i = 0; entry.path() != null && !fits && i < parsed.paths().count(); i++) {
      fits = parsed.paths().get(i).fits(entry.path());
    }
    return fits ? mismatchBesidesPath(entry, parsed, false) : "path";
  }

  @Nullable String mismatchBesidesPath(Match entry, ParsedRequest parsed, boolean surely) {
    RequestHead request = parsed.request();
    if (!entry.methods().isEmpty() && !covers(entry.methods(), request.method())) {
      return "methods";
    }
    if (entry.host() != null && !fits(entry.host(), request.host())) {
      return "host";
    }
    for (int i = 0; i < entry.headers().size(); i++) {
      if (!fits(entry.headers().get(i), parsed, surely)) {
        return "headers";
      }
    }
    if (!entry.clientIps().isEmpty()) {
      IpAddress client = parsed.client(trustedProxies);
      if (client == null || !ParsedRequest.anyContains(entry.clientIps(), client)) {
        return "clientIPs";
      }
    }
    return null;
  }

  private static boolean covers(List<String> methods, String method) {
    for (int i = 0; i < methods.size(); i++) {
      String wanted = methods.get(i);
      if (wanted.equalsIgnoreCase(method)
          || (wanted.equals("GET") && method.equalsIgnoreCase("HEAD"))) {
        return true;
      }
    }
    return false;
  }

  private static boolean fits(String wanted, @Nullable String host) {
    if (host == null) {
      return false;
    }
    int end = ParsedRequest.hostEnd(host);
    if (!wanted.startsWith("*")) {
      return Slices.equalsIgnoringCase(host, 0, end, wanted);
    }
    int suffix = wanted.length() - 1;
    return end > suffix && Slices.sameIgnoringCase(host, end - suffix, wanted, 1, suffix);
  }

  private static boolean fits(Match.Header wanted, ParsedRequest parsed, boolean everyValue) {
    boolean fits = false;
    for (int i = 0; ; i++) {
      CharSequence value = parsed.header(wanted.name(), i);
      if (value == null) {
        return fits;
      }
      fits =
          wanted.regex() != null
              ? wanted.regex().matcher(value).matches()
              : wanted.value() == null || wanted.value().contentEquals(value);
      if (fits != everyValue) {
        return fits;
      }
    }
  }
}
