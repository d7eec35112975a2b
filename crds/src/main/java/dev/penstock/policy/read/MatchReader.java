package dev.penstock.policy.read;

import dev.penstock.policy.ClaimName;
import dev.penstock.policy.Match;
import dev.penstock.policy.PathPattern;
import dev.penstock.policy.address.IpRange;
import dev.penstock.policy.value.IpRanges;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.PathPatterns;
import dev.penstock.policy.value.Regexes;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** Reads the lists of matches of one policy, wherever they stand. */
final class MatchReader {
  private static final int MAX_MATCHES = 1000;
  private static final int MAX_CONDITIONS = 32;
  private static final int MAX_RANGES = 10_000;
  private static final int MAX_SEGMENTS_OF_POLICY = 50_000;
  private static final List<String> USUAL_METHODS =
      List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE");

  private final Regexes regexes = new Regexes();
  private final JwtReader jwt;
  private boolean usesClientAddresses;
  private int segments;

  MatchReader(JwtReader jwt) {
    this.jwt = jwt;
  }

  boolean usesClientAddresses() {
    return usesClientAddresses;
  }

  List<Match> list(Field list) {
    return matches(list.items(MAX_MATCHES));
  }

  /** A limit's {@code match}, which is every request unless it is set. */
  List<Match> listOrEveryRequest(Field list) {
    return list.isSet()
        ? matches(list.someItems(MAX_MATCHES, "leave it out to match every request"))
        : List.of(Match.EVERY_REQUEST);
  }

  /** An override's {@code match}, which is empty if it has {@code keys} instead. */
  List<Match> ofOverride(Field override) {
    if (override.get("keys").isSet()) {
      override.get("match").forbid("cannot be combined with keys");
    }
    return matches(override.get("match").someItems(MAX_MATCHES, "perKey is for everyone else"));
  }

  static List<IpRange> ranges(Field list) {
    return list.items(MAX_RANGES).stream()
        .map(item -> item.text(IpRanges::range))
        .filter(Objects::nonNull)
        .toList();
  }

  static String headerName(Field field) {
    String name = field.text(Names::lowerCaseHeader, "");
    if (name.startsWith("penstock-")) {
      field.warn("is never present: Penstock-* headers from clients are dropped");
    }
    return name;
  }

  private List<Match> matches(List<Field> entries) {
    List<Match> matches = new ArrayList<>();
    for (Field entry : entries) {
      entry.withFields("path", "methods", "host", "headers", "query", "claims", "clientIPs");
      Field clientIps = entry.get("clientIPs");
      clientIps.someItems(MAX_RANGES, "leave it out to match every client");
      usesClientAddresses |= clientIps.isSet();
      PathPattern path = entry.get("path").text(this::path);
      if (path != null && path.text().contains("/:")) {
        entry.get("path").warn("matches the colon itself; a parameter is written {name}");
      }
      matches.add(
          new Match(
              path,
              methods(entry.get("methods")),
              entry.get("host").text(Names::host),
              each(entry.get("headers"), this::header),
              each(entry.get("query"), this::queryParameter),
              each(entry.get("claims"), this::claim),
              ranges(clientIps)));
    }
    return List.copyOf(matches);
  }

  private PathPattern path(String text) {
    PathPattern path = PathPatterns.parse(text);
    segments += path.segments().size();
    if (segments > MAX_SEGMENTS_OF_POLICY) {
      throw new IllegalArgumentException("takes this policy's paths past 50,000 segments");
    }
    return path;
  }

  private static List<String> methods(Field list) {
    Set<String> methods = new LinkedHashSet<>();
    for (Field item : list.someItems(MAX_CONDITIONS, "leave it out to match every method")) {
      String method = item.text(Names::method, "GET");
      String usual = Spelling.closest(method, USUAL_METHODS);
      if (usual != null && !usual.equals(method)) {
        item.warn("is an unusual method; " + Spelling.suggest(method, USUAL_METHODS));
      }
      methods.add(method);
    }
    return List.copyOf(methods);
  }

  private static <T> List<T> each(Field list, Function<Field, T> reader) {
    return list.items(MAX_CONDITIONS).stream().map(reader).toList();
  }

  private Match.Header header(Field item) {
    String name = headerName(item.withFields("name", "value", "regex").get("name").required());
    return condition(item, name, text -> Names.headerValue(name, text));
  }

  private Match.Header queryParameter(Field item) {
    item.withFields("name", "value", "regex");
    return condition(item, item.get("name").required().text(Names::parameter, ""), text -> text);
  }

  private Match.Claim claim(Field item) {
    String name =
        jwt.claimName(item.withFields("name", "value", "regex", "issuer").get("name").required());
    return new Match.Claim(
        ClaimName.parse(name),
        condition(item, name, text -> text),
        jwt.issuerOfClaim(item.get("issuer")));
  }

  private Match.Header condition(Field item, String name, Function<String, String> spelling) {
    Field value = item.get("value");
    if (value.isSet()) {
      item.get("regex").forbid("cannot be combined with value");
    }
    return new Match.Header(
        name,
        value.isSet() ? value.textOrInteger(spelling, "") : null,
        item.get("regex").text(regexes::compile));
  }
}
