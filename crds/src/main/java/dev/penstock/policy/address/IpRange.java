package dev.penstock.policy.address;

/**
 * A CIDR range.
 *
 * @param bits the length of the prefix, out of 128: an IPv4 /8 has 104
 */
public record IpRange(IpAddress base, int bits) {
  public boolean contains(IpAddress address) {
    // ::/0 means all of IPv6, not the IPv4 addresses that are stored inside it.
    return address.isV4() == base.isV4()
        && sharePrefix(address.high(), base.high(), bits)
        && sharePrefix(address.low(), base.low(), bits - Long.SIZE);
  }

  private static boolean sharePrefix(long a, long b, int length) {
    return Long.numberOfLeadingZeros(a ^ b) >= Math.min(length, Long.SIZE);
  }
}
