package dev.penstock.runtime.source;

import dev.penstock.wire.Json;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/**
 * Parses an answer that has one JSON object on each line. It holds a line once, in the pieces in
 * which it came, where Vert.x's {@code RecordParser} would hold it up to four times.
 */
final class JsonLines {
  /** A ConfigMap holds 1 MiB, which escaping can make six times as much. */
  private static final int MAX_LINE_BYTES = 8 << 20;

  private final Consumer<Json> reader;
  private final List<InputStream> pieces = new ArrayList<>();
  private int length;

  JsonLines(Consumer<Json> reader) {
    this.reader = reader;
  }

  /** Throws {@link IllegalArgumentException} if a line is too long or is not JSON. */
  void add(byte[] bytes) {
    int from = 0;
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == '\n') {
        keep(bytes, from, i);
        endLine();
        from = i + 1;
      }
    }
    keep(bytes, from, bytes.length);
  }

  void endLine() {
    if (length > 0) {
      Json object = Json.parseConfigMap(new SequenceInputStream(Collections.enumeration(pieces)));
      pieces.clear();
      length = 0;
      reader.accept(object);
    }
  }

  private void keep(byte[] bytes, int from, int to) {
    length += to - from;
    if (length > MAX_LINE_BYTES) {
      throw new IllegalArgumentException("the API server sent an object larger than 8 MiB");
    }
    if (to > from) {
      pieces.add(new ByteArrayInputStream(bytes, from, to - from));
    }
  }
}
