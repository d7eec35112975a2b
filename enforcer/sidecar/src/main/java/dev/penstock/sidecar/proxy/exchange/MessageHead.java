package dev.penstock.sidecar.proxy.exchange;

import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * The head or the trailers of a message, wrapped as its codec made them, so that nothing is copied.
 */
public interface MessageHead {
  /** What a parsed field costs in memory besides its text. */
  int FIELD_OVERHEAD_BYTES = 128;

  Iterator<Map.Entry<CharSequence, CharSequence>> fields();

  /** The values of a field, in order, one character to a byte. */
  List<? extends CharSequence> values(CharSequence lowerCaseName);

  void add(CharSequence lowerCaseName, CharSequence value);

  void remove(CharSequence name);

  /** The status, if this is the head of a response. */
  int status();

  /** Whether this is the head of a request whose client may wait for a 100 to send the body. */
  boolean expectsContinue();

  /** Whether trailers may follow the body of this message. */
  default boolean allowsTrailers() {
    return true;
  }

  /** Roughly the memory that these fields take. */
  default long memoryBytes() {
    long bytes = 0;
    for (var fields = fields(); fields.hasNext(); ) {
      var field = fields.next();
      bytes += FIELD_OVERHEAD_BYTES + field.getKey().length() + field.getValue().length();
    }
    return bytes;
  }
}
