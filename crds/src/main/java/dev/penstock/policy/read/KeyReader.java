package dev.penstock.policy.read;

import dev.penstock.policy.KeyHash;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.KeyPart.Source;
import dev.penstock.policy.Match;
import dev.penstock.policy.WrittenKey;
import dev.penstock.policy.value.IpRanges;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads one limit's {@code key}, and the keys that its overrides name. */
final class KeyReader {
  static final int MAX_OVERRIDE_KEYS = 10_000;
  private static final int MAX_PARTS = 8;
  private static final Pattern HASH =
      Pattern.compile("(?i)" + KeyHash.PREFIX + "(\\p{XDigit}{16}|\\p{XDigit}{64})");
  private static final int HASH_LENGTH = KeyHash.PREFIX.length() + 16;

  private final Field key;
  private final List<KeyPart> parts = new ArrayList<>();
  private final boolean sound;
  // By hash, since one key can be written both ways.
  private final Set<List<Long>> overridden = new HashSet<>();

  KeyReader(Field key, List<Match> match, boolean matchIsSound) {
    this.key = key;
    int errorsBefore = key.errorCount();
    for (Field item : key.someItems(MAX_PARTS, "leave it out to count all callers together")) {
      item.withFields("header", "query", "cookie", "pathParam", "clientIP", "show");
      String source = item.oneOf("header", "query", "cookie", "pathParam", "clientIP");
      if (source != null) {
        KeyPart part = part(source, item.get(source), item.get("show"));
        if (part.source() == Source.PATH_PARAM && matchIsSound) {
          requireInEveryPath(item.get(source), part.name(), match);
        }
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
    Field list = override.get("keys").required();
    for (Field item : list.someItems(MAX_OVERRIDE_KEYS, "name at least one key")) {
      if (sound && key.isSet()) {
        keys.add(item.textOrInteger(text -> once(written(text)), WrittenKey.NONE));
      }
    }
    return List.copyOf(keys);
  }

  private static KeyPart part(String source, Field name, Field show) {
    return switch (source) {
      case "header" -> new KeyPart(Source.HEADER, headerName(name), show.flag(false));
      case "query" -> new KeyPart(Source.QUERY, name.text(Names::parameter, ""), show.flag(false));
      case "cookie" -> new KeyPart(Source.COOKIE, name.text(Names::cookie, ""), show.flag(false));
      case "pathParam" ->
          new KeyPart(Source.PATH_PARAM, name.text(Names::parameter, ""), show.flag(true));
      default -> {
        if (!name.flag(true)) {
          name.error("can only be true; remove this part to leave the address out of the key");
        }
        yield new KeyPart(Source.CLIENT_IP, "", show.flag(true));
      }
    };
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

  private static String spell(String value, KeyPart part) {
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
    return switch (part.source()) {
      case PATH_PARAM -> value.toLowerCase(Locale.ROOT);
      case CLIENT_IP -> IpRanges.key(value);
      case HEADER -> Names.headerValue(part.name(), value);
      case QUERY, COOKIE -> value;
    };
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
