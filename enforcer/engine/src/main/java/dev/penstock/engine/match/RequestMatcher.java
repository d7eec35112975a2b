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
      if (!surelyMatches(parsed, paths.get(i), parsed.request().method())) {
        return false;
      }
      for (int override = 1; override < parsed.methods().count(); override++) {
        if (!surelyMatches(parsed, paths.get(i), parsed.methods().get(override))) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean surelyMatches(ParsedRequest parsed, PathCursor path, CharSequence method) {
    for (int i = 0; i < entries.size(); i++) {
      Match entry = entries.get(i);
      if ((entry.path() == null || path.fits(entry.path()))
          && covers(entry.methods(), method)
          && mismatchOfHeadersOrClient(entry, parsed, true) == null) {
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
    return fits ? mismatchBesidesPath(entry, parsed) : "path";
  }

  @Nullable String mismatchBesidesPath(Match entry, ParsedRequest parsed) {
    boolean fits = covers(entry.methods(), parsed.request().method());
    for (int override = 1; !fits && override < parsed.methods().count(); override++) {
      CharSequence method = parsed.methods().get(override);
      fits = MethodReadings.ANY.contentEquals(method) || covers(entry.methods(), method);
    }
    return fits ? mismatchOfHeadersOrClient(entry, parsed, false) : "methods";
  }

  private @Nullable String mismatchOfHeadersOrClient(
      Match entry, ParsedRequest parsed, boolean surely) {
    if (entry.host() != null && !fits(entry.host(), parsed.request().host())) {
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

  private static boolean covers(List<String> methods, CharSequence method) {
    for (int i = 0; i < methods.size(); i++) {
      String wanted = methods.get(i);
      if (is(method, wanted) || (wanted.equals("GET") && is(method, "HEAD"))) {
        return true;
      }
    }
    return methods.isEmpty();
  }

  private static boolean is(CharSequence method, String wanted) {
    return Slices.equalsIgnoringCase(method, 0, method.length(), wanted);
  }

  private static boolean fits(String wanted, @Nullable String host) {
    if (host == null) {
      return false;
    }
    int end = RequestHeaders.hostEnd(host);
    if (!wanted.startsWith("*")) {
      return Slices.equalsIgnoringCase(host, 0, end, wanted);
    }
    int suffix = wanted.length() - 1;
    return end > suffix && Slices.sameIgnoringCase(host, end - suffix, wanted, 1, suffix);
  }

  /** Another spelling of the name may count for a limit, but never earns a favour by itself. */
  private static boolean fits(Match.Header wanted, ParsedRequest parsed, boolean everyValue) {
    CharSequence value;
    int count = 0;
    for (; (value = parsed.headers().get(wanted.name(), count)) != null; count++) {
      if (wanted.accepts(value) != everyValue) {
        return !everyValue;
      }
    }
    List<CharSequence> others = parsed.headers().otherwiseSpelled(wanted.name());
    for (int i = 0; i < others.size(); i++) {
      if (wanted.accepts(others.get(i)) != everyValue) {
        return !everyValue;
      }
    }
    return everyValue && count > 0;
  }
}
