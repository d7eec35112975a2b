package dev.penstock.cli.log;

/** Drops what editors, kubectl and container runtimes put in front of a server's own line. */
final class LinePrefixes {
  private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

  private LinePrefixes() {}

  static ByteSlice drop(ByteSlice line) {
    if (line.hasAt(0, BYTE_ORDER_MARK)) {
      line.from += BYTE_ORDER_MARK.length();
    }
    // kubectl logs --prefix
    if (line.strip().hasAt(0, "[pod/")) {
      dropWord(line);
    }
    // kubectl logs --timestamps, and the files on a node, where "stdout F" follows
    if (line.peek(4) == '-'
        && line.peek(10) == 'T'
        && line.peek(13) == ':'
        && line.peek(0) == '2') {
      dropWord(line);
      if (line.hasAt(0, "stdout F ") || line.hasAt(0, "stderr F ")) {
        dropWord(line);
        dropWord(line);
      }
    }
    return line;
  }

  /** Leaves a line's only word, so that the line is not taken for an empty one. */
  private static void dropWord(ByteSlice line) {
    int space = line.find(' ', 0);
    if (space < line.length()) {
      line.set(line, space, line.length()).strip();
    }
  }
}
