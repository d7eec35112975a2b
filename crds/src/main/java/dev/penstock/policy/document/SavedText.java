package dev.penstock.policy.document;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;

/**
 * A file's text as parsers should see it, whatever editor saved it: with line feeds only, and
 * without the byte-order mark that starts each of several files joined with {@code cat}.
 *
 * <p>YAML is given out in parts, one for each document, and {@link #read} ends with each part. The
 * text's failures are unchecked, so that parsers let them through.
 */
final class SavedText extends Reader {
  /** No object in a cluster is larger. The YAML parser needs ten bytes for each character. */
  static final int LONGEST_VALUE = 1536 << 10;

  /** Parsers read no further ahead than this. */
  static final int READ_AHEAD = 16 << 10;

  private final Reader in;
  private final boolean inParts;
  private final char[] buffer = new char[2048];
  private int at;
  private int end;
  private long length;
  private int lengthOfValue;

  private int line;
  private boolean atEndOfPart;
  private boolean inDirective;
  private boolean hasNoBreakSpace;
  private int lineOfControlCharacter;
  private char lastVisible;

  SavedText(Reader in, boolean inParts) {
    this.in = in;
    this.inParts = inParts;
    startLine();
    atEndOfPart = false;
  }

  @Override
  public int read(char[] into, int offset, int most) {
    int count = 0;
    while (count < most && hasMoreInPart()) {
      into[offset + count++] = take();
    }
    lengthOfValue += count;
    if (lengthOfValue > LONGEST_VALUE + 2 * READ_AHEAD) {
      throw new UnreadableException(line, "has a value or a run of comments longer than 1.5 MiB");
    }
    return count == 0 && most > 0 ? -1 : count;
  }

  /** Says that the parser has got on, and so holds none of the text so far. */
  void startValue() {
    lengthOfValue = 0;
  }

  void skipRestOfPart() {
    while (hasMoreInPart()) {
      take();
    }
  }

  /** Returns false at the end of the text. */
  boolean nextPart() {
    skipRestOfPart();
    startValue();
    atEndOfPart = false;
    hasNoBreakSpace = false;
    lineOfControlCharacter = 0;
    return hasMoreInPart();
  }

  /** Reads the next characters that are not white space. */
  String nextVisible(int count) {
    var visible = new StringBuilder();
    while (visible.length() < count && hasMoreInPart()) {
      char c = take();
      if (c > ' ') {
        visible.append(c);
      }
    }
    return visible.toString();
  }

  int line() {
    return line;
  }

  /** In this part so far. */
  boolean hasNoBreakSpace() {
    return hasNoBreakSpace;
  }

  /** Of the first in this part, or else the current line. */
  int lineOfControlCharacter() {
    return lineOfControlCharacter > 0 ? lineOfControlCharacter : line;
  }

  char lastVisible() {
    return lastVisible;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private boolean hasMoreInPart() {
    return !atEndOfPart && peek(0) >= 0;
  }

  private char take() {
    char c = buffer[at++];
    if (c == '\r' || c == '\n') {
      if (c == '\r' && peek(0) == '\n') {
        at++;
      }
      startLine();
      return '\n';
    }
    if (lineOfControlCharacter == 0 && Character.isISOControl(c) && c != '\t' && c != '\u0085') {
      lineOfControlCharacter = line;
    }
    hasNoBreakSpace |= c == '\u00a0';
    lastVisible = c > ' ' ? c : lastVisible;
    return c;
  }

  private void startLine() {
    line++;
    if (peek(0) == '\uFEFF') {
      at++;
    }
    // Directives belong to the document that follows them.
    atEndOfPart = inParts && !inDirective && startsWith("---") && peek(3) <= ' ';
    inDirective = startsWith("%YAML ") || startsWith("%TAG ");
  }

  private boolean startsWith(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (peek(i) != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** Returns -1 past the end. */
  private int peek(int ahead) {
    while (at + ahead >= end) {
      if (!fill()) {
        return -1;
      }
    }
    return buffer[at + ahead];
  }

  private boolean fill() {
    System.arraycopy(buffer, at, buffer, 0, end - at);
    end -= at;
    at = 0;
    try {
      int count = in.read(buffer, end, buffer.length - end);
      end += Math.max(0, count);
      length += count;
      if (length > Manifests.MAX_BYTES) {
        throw new IOException("it grew past 32 MiB while it was read");
      }
      return count > 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
