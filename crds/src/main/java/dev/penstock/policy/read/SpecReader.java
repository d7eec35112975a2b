package dev.penstock.policy.read;

import dev.penstock.policy.Buckets;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Mode;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Rate;
import dev.penstock.policy.Rule;
import dev.penstock.policy.address.IpRange;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.value.Amounts;
import dev.penstock.policy.value.IpRanges;
import dev.penstock.policy.value.Names;
import dev.penstock.policy.value.Spelling;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads one policy's {@code spec}, and holds the rules that span its limits. */
final class SpecReader {
  private static final int MAX_LIMITS = 256;
  private static final int DEFAULT_MAX_KEYS = 1_000_000;
  private static final int HIGHEST_MAX_KEYS = 1_000_000_000;
  private static final String RFC_3339 =
      "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[-+]\\d\\d:\\d\\d)";

  private final Field spec;
  private final JwtReader jwt;
  private final MatchReader matches;
  private final PoolReader pools = new PoolReader();
  private final Set<String> limitNames = new HashSet<>();
  private boolean keyedByAddress;
  private ZoneId zone = ZoneOffset.UTC;

  SpecReader(Field spec) {
    this.spec = spec;
    spec.withFields(
        "selector",
        "mode",
        "expiresAt",
        "exempt",
        "trustedProxies",
        "clientIPHeader",
        "jwt",
        "rateLimitHeaders",
        "timeZone",
        "limits");
    jwt = new JwtReader(spec.get("jwt"));
    matches = new MatchReader(jwt);
  }

  Policy read(String name, long generation) {
    zone = spec.get("timeZone").text(SpecReader::zone, ZoneOffset.UTC);
    Mode mode = mode(spec);
    List<Match> exempt = matches.list(spec.get("exempt"));
    var revisions = new LimitRevisions(mode, spec);
    Field limitList = spec.get("limits").required();
    List<Limit> limits = new ArrayList<>();
    for (Field field : limitsOf(limitList)) {
      Limit limit = limit(field, revisions.of(field));
      if (MatchCoverage.covers(exempt, limit.match())) {
        field.warn("never applies: spec.exempt takes in every request that it matches");
      }
      limits.add(limit);
    }
    pools.checkNesting();
    if (limits.isEmpty()) {
      limitList.warn("is empty, so this policy does nothing");
    }

    return new Policy(
        name,
        generation,
        SelectorReader.read(spec.get("selector")),
        mode,
        expiry(spec.get("expiresAt")),
        exempt,
        trustedProxies(spec.get("trustedProxies")),
        spec.get("clientIPHeader").text(Names::lowerCaseHeader, Policy.USUAL_CLIENT_IP_HEADER),
        jwt.entries(),
        spec.get("rateLimitHeaders").flag(false),
        List.copyOf(limits));
  }

  /** Override keys are counted before any is read, since reading them is what takes memory. */
  private static List<Field> limitsOf(Field list) {
    List<Field> limits = list.items(MAX_LIMITS);
    long keys = 0;
    for (Field limit : limits) {
      for (String kind : List.of("rate", "budget", "concurrency")) {
        for (Node override : itemsOf(limit.get(kind).get("overrides").node())) {
          Node.Entry named = override instanceof Node.Mapping m ? m.entries().get("keys") : null;
          keys += named == null ? 1 : Math.max(1, itemsOf(named.value()).size());
        }
      }
    }
    if (keys > KeyReader.MAX_OVERRIDE_KEYS) {
      list.error("has " + keys + " override keys; the most is 10000 a policy");
      return List.of();
    }
    return limits;
  }

  /** A list that is too long by itself has an error of its own, and is not read. */
  private static List<Node> itemsOf(@Nullable Node list) {
    return list instanceof Node.Sequence(_, var items)
            && items.size() <= KeyReader.MAX_OVERRIDE_KEYS
        ? items
        : List.of();
  }

  private Limit limit(Field limit, String revision) {
    limit.withFields(
        "name",
        "mode",
        "match",
        "except",
        "key",
        "maxKeys",
        "refusal",
        "rate",
        "budget",
        "concurrency",
        "pool");
    String name = limit.get("name").required().text(Names::dnsLabel, "");
    if (!name.isEmpty() && !limitNames.add(name)) {
      limit.get("name").error("another limit of this policy is named " + Spelling.quote(name));
    }
    boolean isPool = "pool".equals(limit.oneOf("rate", "budget", "concurrency", "pool"));
    if (isPool) {
      for (String field : List.of("match", "except", "key", "maxKeys")) {
        limit.get(field).forbid("a pool takes none: it counts holds, not requests");
      }
    }

    int errorsBefore = limit.errorCount();
    List<Match> match = isPool ? List.of() : matches.listOrEveryRequest(limit.get("match"));
    var keys =
        new KeyReader(limit.get("key"), match, limit.errorCount() == errorsBefore, matches, jwt);
    List<Match> except = matches.list(limit.get("except"));
    if (MatchCoverage.covers(except, match)) {
      limit.get("except").warn("takes in every request of match, so this limit never applies");
    }
    Rule rule = rule(name, limit, keys);

    for (KeyPart part : keys.parts()) {
      keyedByAddress |=
          part.withFallbacks().anyMatch(each -> each.source() == KeyPart.Source.CLIENT_IP);
    }
    return new Limit(
        name,
        revision,
        mode(limit),
        match,
        except,
        keys.parts(),
        keys.needingKey(limit.get("maxKeys")).count(1, HIGHEST_MAX_KEYS, DEFAULT_MAX_KEYS),
        RefusalReader.read(limit.get("refusal")),
        rule);
  }

  private Rule rule(String name, Field limit, KeyReader keys) {
    if (limit.get("pool").isSet()) {
      return pools.read(name, limit.get("pool"), matches);
    }
    if (limit.get("concurrency").isSet()) {
      return ConcurrencyReader.read(limit.get("concurrency"), keys, matches);
    }
    if (limit.get("budget").isSet()) {
      return BudgetReader.read(limit.get("budget"), keys, zone);
    }
    Field rate = limit.get("rate").withFields("scope", "perKey", "total", "overrides", "maxDelay");
    var reader = new BucketsReader(Amounts::parse, zone);
    Buckets buckets = reader.read(rate, keys);
    Duration maxDelay = rate.get("maxDelay").duration(Duration.ZERO);
    if (reader.hasQuota() && maxDelay.isPositive()) {
      rate.get("maxDelay").error("does not go with resets; put the quota in a limit of its own");
    }
    return new Rate(buckets, maxDelay);
  }

  private List<IpRange> trustedProxies(Field field) {
    if (keyedByAddress || matches.usesClientAddresses()) {
      field.required(
          "this policy uses client addresses, so list the proxies in front of the pods, or [] for"
              + " none");
    }
    List<IpRange> ranges = MatchReader.ranges(field);
    if (ranges.stream().anyMatch(IpRanges::isEveryAddress)) {
      field.warn("trusts every peer, so any client can choose its own address");
    }
    return ranges;
  }

  private static ZoneId zone(String name) {
    if (!ZoneId.getAvailableZoneIds().contains(name)) {
      String closest =
          Spelling.closest(name, List.copyOf(new TreeSet<>(ZoneId.getAvailableZoneIds())));
      throw new IllegalArgumentException(
          Spelling.quote(name)
              + " is not an IANA time zone, such as "
              + (closest == null ? "Europe/Berlin" : closest));
    }
    return ZoneId.of(name);
  }

  private static Mode mode(Field parent) {
    return parent.get("mode").choice(Mode.values(), "Enforce", "DryRun", "Disabled");
  }

  private static @Nullable Instant expiry(Field field) {
    Instant expiry = field.text(SpecReader::instant);
    if (expiry != null && expiry.isBefore(Instant.now())) {
      field.warn("has passed, so this policy is disabled");
    }
    return expiry;
  }

  private static Instant instant(String text) {
    String cause =
        Spelling.quote(text) + " is not an RFC 3339 time with a zone, such as 2030-01-02T12:00:00Z";
    if (!text.matches(RFC_3339)) {
      throw new IllegalArgumentException(cause);
    }
    try {
      return OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(cause, e);
    }
  }
}
