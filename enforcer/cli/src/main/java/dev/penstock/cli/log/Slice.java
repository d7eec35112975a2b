package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A movable view of some bytes. As characters, it is right for ASCII alone. */
final class Slice implements CharSequence {
  byte[] bytes = {};
  int from;
  int to;

  Slice set(byte[] bytes, int from, int to) {
    this.bytes = bytes;
    this.from = from;
    this.to = to;
    return this;
  }

  Slice set(Slice other, int start, int end) {
    return set(other.bytes, other.from + start, other.from + end);
  }

  Slice set(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    return set(encoded, 0, encoded.length);
  }

  /** The character at an index, or 0 past either end. */
  char peek(int index) {
    return index >= 0 && index < length() ? charAt(index) : 0;
  }

  /** The first such character from {@code start} on, or the length if there is none. */
  int find(char wanted, int start) {
    for (int at = from + start; at < to; at++) {
      if (bytes[at] == wanted) {
        return at - from;
      }
    }
    return length();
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

  Slice strip() {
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
  public Slice subSequence(int start, int end) {
    return new Slice().set(this, start, end);
  }

  @Override
  public String toString() {
    return new String(bytes, from, length(), UTF_8);
  }
}
