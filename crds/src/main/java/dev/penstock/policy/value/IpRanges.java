package dev.penstock.policy.value;

import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.address.IpRange;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads addresses and CIDR ranges. Unlike those of requests, they have no port or zone. */
public final class IpRanges {
  private static final Pattern RANGE =
      Pattern.compile("(?:([\\d.]++)|((?:\\p{XDigit}*+:){2}[\\p{XDigit}:.]*+))(?:/(\\d{1,3}))?");
  private static final int BITS = 128;
  private static final int V4_OFFSET = 96;

  private IpRanges() {}

  public static IpRange range(String text) {
    Matcher range = RANGE.matcher(text);
    IpAddress base = null;
    int offset = 0;
    if (range.matches()) {
      offset = range.group(1) != null ? V4_OFFSET : 0;
      base = IpAddress.parse(range.group(offset > 0 ? 1 : 2));
    }
    if (base == null) {
      throw new IllegalArgumentException(
          Spelling.quote(text) + " is not an address or a CIDR range such as 10.0.0.0/8");
    }
    int bits = range.group(3) == null ? BITS : offset + Integer.parseInt(range.group(3));
    int fewest = base.isV4() ? V4_OFFSET : 0;
    if (bits < fewest || bits > BITS) {
      throw new IllegalArgumentException(
          "%s must have a prefix length from %d to %d"
              .formatted(Spelling.quote(text), fewest - offset, BITS - offset));
    }
    return new IpRange(base, bits);
  }

  public static boolean isEveryAddress(IpRange range) {
    return range.bits() == (range.base().isV4() ? V4_OFFSET : 0);
  }

  /** Spells an address, or the /64 that reports show for one, as the engine spells its keys. */
  public static String key(String text) {
    IpRange range = range(text);
    if (range.bits() != BITS && (range.base().isV4() || range.bits() != Long.SIZE)) {
      throw new IllegalArgumentException(
          Spelling.quote(text)
              + " is a range, but a key is one address or an IPv6 /64; match ranges by clientIPs");
    }
    var key = new StringBuilder();
    range.base().appendKey(key);
    return key.toString();
  }
}
