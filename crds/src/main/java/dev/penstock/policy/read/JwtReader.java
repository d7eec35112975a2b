package dev.penstock.policy.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.document.JsonDocuments;
import dev.penstock.policy.document.Node;
import dev.penstock.policy.value.Names;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Reads {@code spec.jwt}, and the names of claims and issuers that refer to it. */
final class JwtReader {
  private static final int MAX_ISSUERS = 16;
  private static final int MAX_AUDIENCES = 32;
  private static final int MAX_URL_LENGTH = 1024;
  private static final int MAX_JWKS_LENGTH = 64 << 10;
  private static final KeyPart AUTHORIZATION =
      new KeyPart(KeyPart.Source.HEADER, "authorization", false);
  private static final String WHERE_KEYS_MAY_BE =
      "HTTPS, or HTTP to loopback or to a name in .svc or .svc.cluster.local";

  private final List<JwtIssuer> entries;
  private final List<String> issuers;

  JwtReader(Field jwt) {
    entries = jwt.items(MAX_ISSUERS).stream().map(JwtReader::entry).toList();
    issuers = entries.stream().map(JwtIssuer::issuer).distinct().toList();
  }

  List<JwtIssuer> entries() {
    return entries;
  }

  /** Empty if there is only one, which then needs no naming. */
  List<String> issuersToTellApart() {
    return issuers.size() > 1 ? issuers : List.of();
  }

  String claimName(Field name) {
    if (entries.isEmpty()) {
      name.forbid("needs spec.jwt, which says whose tokens count");
    }
    return name.text(Names::parameter, "");
  }

  /** The issuer that a condition on a claim is about, or null if there is only one. */
  @Nullable String issuerOfClaim(Field field) {
    if (issuers.size() > 1) {
      field.required("spec.jwt has several, and each could give this claim");
    }
    String issuer = field.text(text -> text);
    if (issuer != null && !issuers.contains(issuer)) {
      field.error("is not an issuer in spec.jwt");
    }
    return issuers.size() > 1 ? issuer : null;
  }

  private static JwtIssuer entry(Field entry) {
    entry.withFields("issuer", "audiences", "jwksURI", "jwks", "from");
    boolean discovers = !entry.get("jwksURI").isSet() && !entry.get("jwks").isSet();
    if (entry.get("jwksURI").isSet()) {
      entry.get("jwks").forbid("cannot be combined with jwksURI");
    }
    return new JwtIssuer(
        entry.get("issuer").required("the token's iss").text(text -> issuer(text, discovers), ""),
        audiences(entry.get("audiences")),
        entry.get("jwksURI").text(text -> url(text, "must be " + WHERE_KEYS_MAY_BE)),
        entry.get("jwks").text(JwtReader::publicKeys),
        from(entry.get("from")));
  }

  private static String issuer(String text, boolean discovers) {
    if (text.isEmpty() || text.length() > MAX_URL_LENGTH || text.contains("#")) {
      throw new IllegalArgumentException("must have from 1 to 1,024 characters, and no #");
    }
    if (discovers) {
      url(text, "needs jwksURI or jwks beside it, unless it is a URL of " + WHERE_KEYS_MAY_BE);
    }
    return text;
  }

  private static URI url(String text, String otherwise) {
    try {
      URI uri = URI.create(text);
      if (text.length() <= MAX_URL_LENGTH && JwtIssuer.mayFetchKeysFrom(uri)) {
        return uri;
      }
    } catch (IllegalArgumentException _) {
      // The same cause as below, which does not repeat a password in the URL.
    }
    throw new IllegalArgumentException(otherwise + ", with at most 1,024 characters and no user");
  }

  private static List<String> audiences(Field list) {
    list.required("the token's aud must have one of these; [\"*\"] accepts any");
    List<String> audiences =
        list.someItems(MAX_AUDIENCES, "[\"*\"] accepts any").stream()
            .map(item -> item.textOrInteger(Names::parameter, ""))
            .toList();
    if (audiences.size() > 1 && audiences.contains(JwtIssuer.ANY_AUDIENCE)) {
      list.error("has \"*\" beside others, which would accept any");
    }
    return audiences;
  }

  /** Every pod of the namespace can read a policy, so a secret key must not get that far. */
  private static String publicKeys(String text) {
    if (text.length() > MAX_JWKS_LENGTH) {
      throw new IllegalArgumentException("is longer than 64 KiB");
    }
    List<Node> keys = List.of();
    try {
      List<Node> documents = JsonDocuments.parse(text.getBytes(UTF_8));
      if (documents.size() == 1
          && field(documents.getFirst(), "keys") instanceof Node.Sequence list) {
        keys = list.items();
      }
    } catch (JacksonException _) {
      // Reported below, without the parser's excerpt.
    }
    if (keys.isEmpty() || keys.stream().anyMatch(key -> field(key, "kty") == null)) {
      throw new IllegalArgumentException("is not a JWK set: {\"keys\": [{\"kty\": …}, …]}");
    }
    if (keys.stream().anyMatch(key -> field(key, "d") != null || field(key, "k") != null)) {
      throw new IllegalArgumentException("has a private or symmetric key; give public keys only");
    }
    return text;
  }

  private static @Nullable Node field(Node node, String name) {
    Node.Entry entry = node instanceof Node.Mapping mapping ? mapping.entries().get(name) : null;
    return entry == null ? null : entry.value();
  }

  private static KeyPart from(Field from) {
    if (!from.isSet()) {
      return AUTHORIZATION;
    }
    return "cookie".equals(from.withFields("header", "cookie").oneOf("header", "cookie"))
        ? new KeyPart(KeyPart.Source.COOKIE, from.get("cookie").text(Names::cookie, ""), false)
        : new KeyPart(KeyPart.Source.HEADER, MatchReader.headerName(from.get("header")), false);
  }
}
