package dev.penstock.policy.address;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An IPv6 address, or an IPv4 one in its mapped form. It has its own parser because addresses come
 * from clients, on every request: {@code InetAddress.ofLiteral} throws for each bad one, needs a
 * copy of the text, and accepts ambiguous octets such as {@code 010}.
 */
public record IpAddress(long high, long low) {
  private static final long V4_PREFIX = 0xffffL << 32;
  private static final int GROUPS = 8;

  public static IpAddress of(InetAddress address) {
    ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
    return bytes.remaining() == Integer.BYTES
        ? new IpAddress(0, V4_PREFIX | Integer.toUnsignedLong(bytes.getInt()))
        : new IpAddress(bytes.getLong(), bytes.getLong());
  }

  /** Reads an address and drops its brackets, port and zone; null if it is none. */
  public static @Nullable IpAddress parse(CharSequence text) {
    return parse(text, 0, text.length());
  }

  public static @Nullable IpAddress parse(CharSequence text, int from, int to) {
    if (from < to && text.charAt(from) == '[') {
      int close = find(text, ']', from, to);
      return close < to && isPortOrNothing(text, close + 1, to)
          ? parseV6(text, from + 1, close)
          : null;
    }
    int colon = find(text, ':', from, to);
    if (!isPortOrNothing(text, colon, to)) {
      return parseV6(text, from, to);
    }
    long v4 = parseV4(text, from, colon);
    return v4 < 0 ? null : new IpAddress(0, V4_PREFIX | v4);
  }

  public boolean isV4() {
    return high == 0 && low >>> 32 == V4_PREFIX >>> 32;
  }

  /** Writes this address as a key: IPv4 whole, IPv6 by its /64, which one subscriber holds. */
  public void appendKey(StringBuilder out) {
    if (isV4()) {
      for (int shift = 24; shift >= 0; shift -= 8) {
        out.append((low >>> shift) & 0xff).append(shift > 0 ? "." : "");
      }
      return;
    }
    for (long rest = high; rest != 0; rest <<= 16) {
      out.append(Long.toHexString(rest >>> 48)).append(':');
    }
    out.append(high == 0 ? "::/64" : ":/64");
  }

  private static @Nullable IpAddress parseV6(CharSequence text, int from, int zoned) {
    int to = find(text, '%', from, zoned);
    int[] groups = new int[GROUPS + 1];
    int count = 0;
    int gap = -1;
    int at = from;
    if (to - at >= 2 && text.charAt(at) == ':' && text.charAt(at + 1) == ':') {
      gap = 0;
      at += 2;
    }
    while (at < to) {
      int end = find(text, ':', at, to);
      long v4 = end == to ? parseV4(text, at, to) : -1;
      int group = v4 < 0 ? number(text, at, end, 16, 4) : (int) (v4 >>> 16);
      if (group < 0 || count >= GROUPS || end == to - 1) {
        return null;
      }
      groups[count++] = group;
      if (v4 >= 0) {
        groups[count++] = (int) (v4 & 0xffff);
      }
      at = end + 1;
      if (gap < 0 && at < to && text.charAt(at) == ':') {
        gap = count;
        at++;
      }
    }
    if (gap < 0 ? count != GROUPS : count >= GROUPS) {
      return null;
    }
    ByteBuffer bytes = ByteBuffer.allocate(2 * GROUPS);
    for (int i = 0; i < count; i++) {
      bytes.putShort(2 * (i < gap ? i : i + GROUPS - count), (short) groups[i]);
    }
    return new IpAddress(bytes.getLong(), bytes.getLong());
  }

  /** The 32 bits of a dotted quad, or -1. */
  private static long parseV4(CharSequence text, int from, int to) {
    long bits = 0;
    int at = from;
    for (int i = 0; i < 4; i++) {
      int end = i < 3 ? find(text, '.', at, to) : to;
      int octet = number(text, at, end, 10, 3);
      // Some readers take a leading zero for octal, so it names no address for certain.
      if (octet < 0 || octet > 255 || (end - at > 1 && text.charAt(at) == '0')) {
        return -1;
      }
      bits = bits << 8 | octet;
      at = end + 1;
    }
    return bits;
  }

  private static boolean isPortOrNothing(CharSequence text, int from, int to) {
    return from == to || (text.charAt(from) == ':' && number(text, from + 1, to, 10, 5) >= 0);
  }

  /** The value of one to {@code maxDigits} ASCII digits, or -1. */
  private static int number(CharSequence text, int from, int to, int radix, int maxDigits) {
    if (to <= from || to - from > maxDigits) {
      return -1;
    }
    int value = 0;
    for (int i = from; i < to; i++) {
      char c = text.charAt(i);
      int digit = c < 128 ? Character.digit(c, radix) : -1;
      if (digit < 0) {
        return -1;
      }
      value = value * radix + digit;
    }
    return value;
  }

  private static int find(CharSequence text, char wanted, int from, int to) {
    for (int i = from; i < to; i++) {
      if (text.charAt(i) == wanted) {
        return i;
      }
    }
    return to;
  }
}
