package dev.penstock.policy.read;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.KeyPart.Source;
import dev.penstock.policy.Match;
import dev.penstock.policy.WrittenKey;
import dev.penstock.policy.value.IpRanges;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.PathPatterns;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one limit's {@code key}, and the keys that its overrides name. */
final class KeyReader {
  static final int MAX_OVERRIDE_KEYS = 10_000;
  private static final int MAX_PARTS = 8;
  private static final int MAX_TIERS = 32;
  private static final String[] SOURCES = {
    "header", "query", "cookie", "pathParam", "clientIP", "claim", "principal"
  };
  private static final Pattern HASH =
      Pattern.compile("(?i)" + KeyHash.PREFIX + "(\\p{XDigit}{16}|\\p{XDigit}{64})");
  private static final int HASH_LENGTH = KeyHash.PREFIX.length() + 16;

  private final Field key;
  private final MatchReader matches;
  private final JwtReader jwt;
  private int tiers;
  private final List<KeyPart> parts = new ArrayList<>();
  private final boolean sound;
  // By hash, since one key can be written both ways.
  private final Set<List<Long>> overridden = new HashSet<>();

  KeyReader(
      Field key, List<Match> match, boolean matchIsSound, MatchReader matches, JwtReader jwt) {
    this.key = key;
    this.matches = matches;
    this.jwt = jwt;
    int errorsBefore = key.errorCount();
    for (Field item : key.someItems(MAX_PARTS, "leave it out to count all callers together")) {
      KeyPart part = part(item, matchIsSound ? match : List.of(), true);
      if (part != null) {
        parts.add(part);
      }
    }
    sound = key.errorCount() == errorsBefore;
  }

  List<KeyPart> parts() {
    return List.copyOf(parts);
  }

  /** Passes on a field that means nothing without a key. */
  Field needingKey(Field field) {
    if (!key.isSet()) {
      field.forbid("needs the limit to have a key, such as key: [{header: X-Tenant}]");
    }
    return field;
  }

  List<Field> overrides(Field rule) {
    List<Field> overrides = rule.get("overrides").items(MAX_OVERRIDE_KEYS);
    if (!overrides.isEmpty()) {
      needingKey(rule.get("overrides"));
    }
    return overrides;
  }

  /** Messages never repeat a key, which may be a secret and would end up in the policy's status. */
  List<WrittenKey> keysOf(Field override) {
    List<WrittenKey> keys = new ArrayList<>();
    Field list = override.get("keys");
    if (!override.get("match").isSet()) {
      list.required();
    }
    for (Field item : list.someItems(MAX_OVERRIDE_KEYS, "name at least one key")) {
      if (sound && key.isSet()) {
        keys.add(item.textOrInteger(text -> once(written(text)), WrittenKey.NONE));
      }
    }
    return List.copyOf(keys);
  }

  List<Match> matchOf(Field override) {
    if (override.get("match").isSet() && ++tiers > MAX_TIERS) {
      override.get("match").error("is one too many: a limit has at most 32 overrides with a match");
    }
    return matches.ofOverride(override);
  }

  private @Nullable KeyPart part(Field item, List<Match> match, boolean mayFallBack) {
    Stream<String> options =
        mayFallBack ? Stream.of("show", "ignoreCase", "fallback") : Stream.of("show", "ignoreCase");
    item.withFields(Stream.concat(Stream.of(SOURCES), options).toArray(String[]::new));
    String spelled = item.oneOf(SOURCES);
    Field fallbackField = item.get("fallback");
    KeyPart fallback =
        mayFallBack && fallbackField.isSet() ? part(fallbackField, match, false) : null;
    if (spelled == null) {
      return null;
    }
    Source source =
        Source.valueOf(spelled.replaceAll("(?<=[a-z])(?=[A-Z])", "_").toUpperCase(Locale.ROOT));
    Field field = item.get(spelled);
    String name =
        switch (source) {
          case HEADER -> headerName(field);
          case QUERY, PATH_PARAM -> field.text(Names::parameter, "");
          case COOKIE -> field.text(Names::cookie, "");
          case CLAIM -> jwt.claimName(field);
          case CLIENT_IP, PRINCIPAL -> {
            if (!field.flag(true)) {
              String what = source == Source.CLIENT_IP ? "address" : "principal";
              field.error(
                  "can only be true; remove this part to leave the " + what + " out of the key");
            }
            yield "";
          }
        };
    if (source == Source.PATH_PARAM) {
      requireInEveryPath(field, name, match);
    }
    boolean shown =
        item.get("show").flag(source == Source.PATH_PARAM || source == Source.CLIENT_IP);
    return new KeyPart(source, name, shown, item.get("ignoreCase").flag(false), fallback);
  }

  private static String headerName(Field field) {
    String name = MatchReader.headerName(field);
    if (name.equals("x-forwarded-for")) {
      field.warn("is whatever a client cares to send; use {clientIP: true} and trustedProxies");
    }
    return name;
  }

  private static void requireInEveryPath(Field field, String name, List<Match> match) {
    for (Match entry : match) {
      if (entry.path() == null || entry.path().indexOfParameter(name) < 0) {
        field.error(
            "every entry of match needs a path with the segment "
                + Spelling.quote("{" + name + "}"));
      }
    }
  }

  private WrittenKey written(String text) {
    if (text.equals(WrittenKey.NONE_TEXT)) {
      return WrittenKey.NONE;
    }
    String[] values =
        parts.size() == 1 ? new String[] {text} : text.split(WrittenKey.PART_SEPARATOR, -1);
    if (values.length != parts.size()) {
      throw new IllegalArgumentException(
          "must have the key's " + parts.size() + " parts, joined by \" / \"");
    }
    for (int i = 0; i < values.length; i++) {
      values[i] = spell(values[i], parts.get(i));
    }
    return new WrittenKey(List.of(values));
  }

  private String spell(String value, KeyPart part) {
    if (value.isEmpty()) {
      throw new IllegalArgumentException(
          "is empty; requests that lack the key share the key \"" + WrittenKey.NONE_TEXT + "\"");
    }
    if (HASH.matcher(value).matches()) {
      return value.substring(0, HASH_LENGTH).toLowerCase(Locale.ROOT);
    }
    if (value.startsWith(KeyHash.PREFIX)) {
      throw new IllegalArgumentException("must have 16 hex digits after " + KeyHash.PREFIX);
    }
    if (part.fallback() != null && value.startsWith(KeyPart.FALLBACK_PREFIX)) {
      String rest = value.substring(KeyPart.FALLBACK_PREFIX.length());
      if (rest.startsWith(KeyHash.PREFIX)) {
        throw new IllegalArgumentException("must be the hash alone, as reports show it");
      }
      return KeyPart.FALLBACK_PREFIX + spell(rest, part.fallback());
    }
    String spelled =
        switch (part.source()) {
          case PATH_PARAM -> PathPatterns.lowerCase(value);
          case CLIENT_IP -> IpRanges.key(value);
          case HEADER -> Names.headerValue(part.name(), value);
          case CLAIM -> withIssuer(value);
          case QUERY, COOKIE, PRINCIPAL -> value;
        };
    return part.ignoreCase() ? spelled.toLowerCase(Locale.ROOT) : spelled;
  }

  private String withIssuer(String value) {
    List<String> issuers = jwt.issuersToTellApart();
    if (!issuers.isEmpty()
        && issuers.stream().noneMatch(issuer -> value.startsWith(issuer + KeyPart.AFTER_ISSUER))) {
      throw new IllegalArgumentException(
          "must be written ISSUER#VALUE, since spec.jwt has several issuers");
    }
    return value;
  }

  private WrittenKey once(WrittenKey written) {
    List<Long> hashes = new ArrayList<>();
    for (String part : written.parts()) {
      hashes.add(KeyHash.bitsOfWritten(part));
    }
    if (!overridden.add(hashes)) {
      throw new IllegalArgumentException("is a key that this limit overrides already");
    }
    return written;
  }
}
