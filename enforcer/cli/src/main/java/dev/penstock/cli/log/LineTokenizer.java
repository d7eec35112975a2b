package dev.penstock.cli.log;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.HexFormat;

/** The words of a line: bare, "quoted" or [bracketed]. Reused from line to line. */
final class LineTokenizer {
  private static final int MAX_WORDS = 32;

  private final ByteSlice[] words = new ByteSlice[MAX_WORDS];
  private final byte[] openers = new byte[MAX_WORDS];
  private int size;

  LineTokenizer() {
    Arrays.setAll(words, i -> new ByteSlice());
  }

  void split(ByteSlice text) throws UnreadableLineException {
    byte[] bytes = text.bytes;
    size = 0;
    for (int at = text.from; at < text.to && size < MAX_WORDS; at++) {
      byte opener = bytes[at];
      if (isBlank(opener)) {
        continue;
      }
      int start = opener == '"' || opener == '[' ? at + 1 : at;
      int end =
          switch (opener) {
            case '"' -> closingQuote(bytes, start, text.to);
            case '[' -> ByteSlice.findEither(bytes, start, text.to, ']', ']');
            default -> ByteSlice.findEither(bytes, start, text.to, ' ', '\t');
          };
      words[size].set(bytes, start, end);
      at = end;
      while (at < text.to && !isBlank(bytes[at])) {
        at++;
      }
      openers[size++] = opener;
    }
  }

  /** Envoy escapes nothing, so a quote closes a word only if a space or the end follows. */
  private static int closingQuote(byte[] bytes, int start, int end) throws UnreadableLineException {
    for (int at = start; (at = ByteSlice.findEither(bytes, at, end, '"', '\\')) < end; at++) {
      if (bytes[at] == '\\') {
        at++;
      } else if (at + 1 == end || isBlank(bytes[at + 1])) {
        return at;
      }
    }
    throw new UnreadableLineException("it ends inside quotes");
  }

  private static boolean isBlank(byte b) {
    return b == ' ' || b == '\t';
  }

  int size() {
    return size;
  }

  boolean isQuoted(int index) {
    return openers[index] == '"';
  }

  boolean isBracketed(int index) {
    return openers[index] == '[';
  }

  ByteSlice get(int index) {
    return words[index];
  }

  /** The bytes that the client sent, where Apache or nginx wrote {@code \"} or {@code \xC3}. */
  ByteSlice unescaped(int index) {
    ByteSlice word = words[index];
    if (word.find('\\', 0) == word.length()) {
      return word;
    }
    var out = new ByteArrayOutputStream();
    for (int at = 0; at < word.length(); at++) {
      char next = word.charAt(at) == '\\' ? word.peek(at + 1) : 0;
      if (next == 'x'
          && HexFormat.isHexDigit(word.peek(at + 2))
          && HexFormat.isHexDigit(word.peek(at + 3))) {
        out.write(HexFormat.fromHexDigits(word, at + 2, at + 4));
        at += 3;
      } else {
        at += next == '"' || next == '\\' ? 1 : 0;
        out.write(word.charAt(at));
      }
    }
    return new ByteSlice().set(out.toByteArray(), 0, out.size());
  }
}
