package dev.penstock.engine.match;

import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.Match;
import dev.penstock.policy.address.IpAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A policy's list of matches. Where a request can be read in several ways, the doubt goes against
 * it: {@link #mayMatch} is for what limits a request, {@link #surelyMatches} for what favours it.
 */
public record RequestMatcher(List<Match> entries, CallerIdentity identity) {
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
          && mismatchOfOtherFields(entry, parsed, true) == null) {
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
    return fits ? mismatchOfOtherFields(entry, parsed, false) : "methods";
  }

  private @Nullable String mismatchOfOtherFields(
      Match entry, ParsedRequest parsed, boolean surely) {
    if (entry.host() != null && !fits(entry.host(), parsed.request().host())) {
      return "host";
    }
    for (int i = 0; i < entry.headers().size(); i++) {
      if (!fits(entry.headers().get(i), parsed, surely)) {
        return "headers";
      }
    }
    for (int i = 0; i < entry.query().size(); i++) {
      if (!fitsQuery(entry.query().get(i), parsed, surely)) {
        return "query";
      }
    }
    if (!entry.clientIps().isEmpty()) {
      IpAddress client = parsed.client(identity);
      if (client == null || !ClientAddresses.anyContains(entry.clientIps(), client)) {
        return "clientIPs";
      }
    }
    // Last, since a claim may cost a signature check.
    for (int i = 0; i < entry.claims().size(); i++) {
      if (!fits(entry.claims().get(i), parsed.tokens().claims(identity))) {
        return "claims";
      }
    }
    return null;
  }

  private static boolean fitsQuery(Match.Header wanted, ParsedRequest parsed, boolean everyValue) {
    ParameterValues values = parsed.queryValues();
    boolean spelledExactly = values.addPresentInQuery(parsed.request().target(), wanted.name());
    for (int i = 0; i < values.size(); i++) {
      if (values.isFull() || wanted.accepts(values.get(i)) != everyValue) {
        return !everyValue;
      }
    }
    return everyValue && spelledExactly;
  }

  private static boolean fits(Match.Claim wanted, TokenVerdict.@Nullable Claims claims) {
    if (claims == null || (wanted.issuer() != null && !wanted.issuer().equals(claims.issuer()))) {
      return false;
    }
    List<String> texts = claims.texts(wanted.name());
    for (int i = 0; i < texts.size(); i++) {
      if (wanted.condition().accepts(texts.get(i))) {
        return true;
      }
    }
    return false;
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
