package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A movable view of some bytes. As characters, it is right for ASCII alone. */
final class ByteSlice implements CharSequence {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  byte[] bytes = {};
  int from;
  int to;

  ByteSlice set(byte[] bytes, int from, int to) {
    this.bytes = bytes;
    this.from = from;
    this.to = to;
    return this;
  }

  ByteSlice set(ByteSlice other, int start, int end) {
    return set(other.bytes, other.from + start, other.from + end);
  }

  ByteSlice set(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    return set(encoded, 0, encoded.length);
  }

  /** The character at an index, or 0 past either end. */
  char peek(int index) {
    return index >= 0 && index < length() ? charAt(index) : 0;
  }

  /** The first such character from {@code start} on, or the length if there is none. */
  int find(char wanted, int start) {
    return findEither(bytes, Math.min(from + start, to), to, wanted, wanted) - from;
  }

  /**
   * The first position of either character, or {@code end}. Most of reading a log is this search,
   * so it looks at eight bytes at a time.
   */
  static int findEither(byte[] bytes, int start, int end, char one, char other) {
    int at = start;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      long eight = (long) LONGS.get(bytes, at);
      long found = zeroBytes(eight ^ (one * ONES)) | zeroBytes(eight ^ (other * ONES));
      if (found != 0) {
        return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
      }
    }
    while (at < end && bytes[at] != one && bytes[at] != other) {
      at++;
    }
    return at;
  }

  /** Sets the top bit of the lowest byte that is zero, and of none below it. */
  private static long zeroBytes(long eight) {
    return (eight - ONES) & ~eight & (ONES << 7);
  }

  int findLast(char wanted) {
    int at = length() - 1;
    while (at >= 0 && charAt(at) != wanted) {
      at--;
    }
    return at;
  }

  boolean hasAt(int start, String text) {
    for (int i = 0; i < text.length(); i++) {
      if (peek(start + i) != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** Whether this is how logs say that there is no value. */
  boolean isBlank() {
    return to == from || (to == from + 1 && bytes[from] == '-');
  }

  ByteSlice strip() {
    while (from < to && bytes[from] >= 0 && bytes[from] <= ' ') {
      from++;
    }
    while (from < to && bytes[to - 1] >= 0 && bytes[to - 1] <= ' ') {
      to--;
    }
    return this;
  }

  @Override
  public int length() {
    return to - from;
  }

  @Override
  public char charAt(int index) {
    return (char) (bytes[from + index] & 0xff);
  }

  @Override
  public ByteSlice subSequence(int start, int end) {
    return new ByteSlice().set(this, start, end);
  }

  @Override
  public String toString() {
    return new String(bytes, from, length(), UTF_8);
  }
}
