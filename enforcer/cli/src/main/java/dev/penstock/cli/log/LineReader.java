package dev.penstock.cli.log;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;

/** Cuts a stream, which may be gzipped, into lines, without copying or decoding them. */
final class LineReader {
  private static final int MAX_LINE_BYTES = 1 << 20;
  private static final int READ_BYTES = 64 << 10;

  private final InputStream in;
  private final byte[] buffer = new byte[MAX_LINE_BYTES];
  private final ByteSlice line = new ByteSlice();
  private int start;
  private int end;
  private boolean tooLong;

  LineReader(InputStream raw) throws IOException {
    var peekable =
        new BufferedInputStream(raw) {
          // GZIPInputStream looks for a further member only if bytes are available at once,
          // which on a pipe they may not be.
          @Override
          public synchronized int available() {
            return 1;
          }
        };
    peekable.mark(2);
    boolean gzipped = (peekable.read() | (peekable.read() << 8)) == GZIPInputStream.GZIP_MAGIC;
    peekable.reset();
    in = gzipped ? new GZIPInputStream(peekable, READ_BYTES) : peekable;
  }

  boolean next() throws IOException {
    tooLong = false;
    for (int at = start; ; ) {
      at = ByteSlice.findEither(buffer, at, end, '\n', '\r');
      // The line feed of a CRLF may be yet to come.
      if (at < end && (buffer[at] == '\n' || at + 1 < end)) {
        return cut(at, buffer[at] == '\r' && buffer[at + 1] == '\n' ? at + 2 : at + 1);
      }
      if (end - start == buffer.length) {
        tooLong = true;
        start = at;
      }
      System.arraycopy(buffer, start, buffer, 0, end - start);
      end -= start;
      at -= start;
      start = 0;
      int read = in.read(buffer, end, Math.min(READ_BYTES, buffer.length - end));
      if (read < 0) {
        return (end > 0 || tooLong) && cut(at, end);
      }
      end += read;
    }
  }

  private boolean cut(int lineEnd, int nextStart) {
    line.set(buffer, start, lineEnd);
    start = nextStart;
    return true;
  }

  /** Good until {@link #next} is called. */
  ByteSlice line() {
    return line;
  }

  /** Whether {@link #line} is only the end of a line that is over 1 MiB long. */
  boolean isTooLong() {
    return tooLong;
  }
}
