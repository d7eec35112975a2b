package dev.penstock.cli.log;

/** Reads a line of any format. What it holds is good until the next line is read. */
final class LineParser {
  final LineFields fields;
  final RequestDecoder request;

  private final JsonFormat json;
  private final TextFormat text;

  LineParser(FieldMapping mapping) {
    fields = new LineFields(mapping);
    request = new RequestDecoder(mapping);
    json = new JsonFormat(mapping);
    text = new TextFormat(mapping);
  }

  /** False if the line is blank. */
  boolean parse(ByteSlice whole) throws UnreadableLineException {
    ByteSlice own = LinePrefixes.drop(whole);
    if (own.isEmpty()) {
      return false;
    }
    fields.clear();
    if (own.peek(0) == '{') {
      json.read(own, fields);
    } else {
      text.read(own, fields);
    }
    request.decode(fields);
    return true;
  }
}
