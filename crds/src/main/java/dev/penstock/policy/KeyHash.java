package dev.penstock.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** How a secret is written down: {@code sha256:} and the first 16 hex digits of its SHA-256. */
public final class KeyHash {
  public static final String PREFIX = "sha256:";
  private static final Pattern SPELLING = Pattern.compile(PREFIX + "[0-9a-f]{16}");

  private KeyHash() {}

  public static boolean isHash(String text) {
    return SPELLING.matcher(text).matches();
  }

  public static String of(String value) {
    return PREFIX + HexFormat.of().toHexDigits(bitsOf(value));
  }

  public static long bitsOf(String value) {
    return ByteBuffer.wrap(sha256().digest(value.getBytes(UTF_8))).getLong();
  }

  /** The bits behind a part of a {@link WrittenKey}, whether it is plain or a hash. */
  public static long bitsOfWritten(String part) {
    return isHash(part)
        ? HexFormat.fromHexDigitsToLong(part, PREFIX.length(), part.length())
        : bitsOf(part);
  }

  public static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
