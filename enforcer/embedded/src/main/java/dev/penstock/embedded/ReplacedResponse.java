package dev.penstock.embedded;

import java.util.Locale;
import java.util.Set;

/** Says which headers a response loses when a refusal takes its place. */
final class ReplacedResponse {
  private static final Set<String> OF_THE_RESPONSE =
      Set.of(
          "accept-ranges",
          "cache-control",
          "etag",
          "expires",
          "last-modified",
          "location",
          "ratelimit",
          "ratelimit-policy",
          "trailer",
          "transfer-encoding");

  private ReplacedResponse() {}

  /** The rest, such as CORS headers and cookies, are true of a refusal too. */
  static boolean loses(String header) {
    String name = header.toLowerCase(Locale.ROOT);
    return OF_THE_RESPONSE.contains(name)
        || (name.startsWith("content-") && !name.startsWith("content-security-policy"));
  }
}
