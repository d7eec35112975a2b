package dev.penstock.engine.match;

import dev.penstock.policy.Policy;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.address.IpRange;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a request's client behind trusted proxies. */
final class ClientAddresses {
  private static final Pattern FOR = Pattern.compile("(?i)(?:^|;)\\s*+for=\"?+([^\";]*+)");
  private static final Pattern OTHER_QUOTED =
      Pattern.compile("(?i)(?<!for)=\"(?:[^\"\\\\]|\\\\.)*+\"");

  private ClientAddresses() {}

  /**
   * The peer or, behind trusted proxies, the last address that they did not vouch for. Null if the
   * entry that counts is no address: what lies left of it is the client's own word.
   */
  static @Nullable IpAddress of(
      @Nullable IpAddress peer, RequestHeaders headers, CallerIdentity identity) {
    if (peer == null || !anyContains(identity.trustedProxies, peer)) {
      return peer;
    }
    String name = identity.clientIpHeader;
    boolean forwarded = name.equals("forwarded");
    boolean listsHops = forwarded || name.equals(Policy.USUAL_CLIENT_IP_HEADER);
    int lines = 0;
    while (headers.get(name, lines) != null) {
      lines++;
    }
    IpAddress hop = peer;
    for (int line = lines - 1; line >= 0; line--) {
      CharSequence hops = Objects.requireNonNull(headers.get(name, line));
      for (int end = hops.length(); end > 0; ) {
        int start = startOfEntry(hops, end, forwarded);
        int from = Slices.skipBlanks(hops, start, end);
        if (from < end) {
          hop =
              forwarded
                  ? forOf(hops.subSequence(from, end))
                  : IpAddress.parse(hops, from, Slices.dropBlanks(hops, from, end));
          if (hop == null || !listsHops || !anyContains(identity.trustedProxies, hop)) {
            return hop;
          }
        }
        end = start - 1;
      }
    }
    return hop;
  }

  /** From the right, so that nothing which the client wrote can change how a proxy's is read. */
  private static int startOfEntry(CharSequence hops, int end, boolean hasQuotes) {
    boolean quoted = false;
    int start = end;
    for (; start > 0 && (quoted || hops.charAt(start - 1) != ','); start--) {
      boolean escaped = quoted && start > 1 && hops.charAt(start - 2) == '\\';
      quoted ^= hasQuotes && hops.charAt(start - 1) == '"' && !escaped;
    }
    return start;
  }

  /** An element of {@code Forwarded} (RFC 7239). Its quoted {@code host} is the client's text. */
  private static @Nullable IpAddress forOf(CharSequence element) {
    Matcher address = FOR.matcher(OTHER_QUOTED.matcher(element).replaceAll("="));
    return address.find() ? IpAddress.parse(address.group(1).strip()) : null;
  }

  static boolean anyContains(List<IpRange> ranges, IpAddress address) {
    for (int i = 0; i < ranges.size(); i++) {
      if (ranges.get(i).contains(address)) {
        return true;
      }
    }
    return false;
  }
}
