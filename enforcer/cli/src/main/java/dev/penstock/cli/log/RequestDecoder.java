package dev.penstock.cli.log;

import static dev.penstock.cli.log.NumberParser.SECOND;

import dev.penstock.cli.log.FieldMapping.Binding;
import dev.penstock.engine.cost.Costs;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.value.Spelling;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes a request of a line's fields. What it holds is good until the next line is read. */
final class RequestDecoder {
  private static final long LONGEST_REQUEST_NANOS = Duration.ofDays(365).toNanos();
  private static final Binding[] HOST_OF_URL = {
    new Binding(FieldMapping.HOST_SLOT, Integer.MAX_VALUE, 0)
  };

  private final TimestampParser timestamps = new TimestampParser();
  private final int firstCostSlot;

  final ByteSlice method = new ByteSlice();
  final ByteSlice target = new ByteSlice();
  final long[] costs;
  long arrival;
  boolean wholeSeconds;
  long requestBytes;
  long responseBytes;
  @Nullable IpAddress peer;

  /** Negative if the line does not tell. */
  long durationNanos;

  RequestDecoder(FieldMapping mapping) {
    costs = new long[mapping.costs().size()];
    firstCostSlot = mapping.slots() - costs.length;
  }

  void decode(LineFields line) throws UnreadableLineException {
    durationNanos = duration(line);
    readArrival(line);
    readRequest(line);
    requestBytes = amount(line.value(Column.REQUEST_BYTES), "request size");
    responseBytes = amount(line.value(Column.RESPONSE_BYTES), "response size");
    for (int i = 0; i < costs.length; i++) {
      costs[i] = amount(line.value(firstCostSlot + i), "cost");
    }
    // Envoy logs no peer, but has added it to X-Forwarded-For.
    ByteSlice client = line.value(Column.CLIENT);
    client = client != null ? client : line.value(FieldMapping.FORWARDED_FOR_SLOT);
    peer = client == null ? null : lastAddressOf(client);
  }

  static @Nullable IpAddress lastAddressOf(ByteSlice hops) {
    int start = hops.findLast(',') + 1;
    return IpAddress.parse(hops, hops.peek(start) == ' ' ? start + 1 : start, hops.length());
  }

  private void readArrival(LineFields line) throws UnreadableLineException {
    ByteSlice start = line.isChosen(Column.TIME) ? null : line.value(Column.START);
    ByteSlice time = start != null ? start : line.value(Column.TIME);
    if (time == null) {
      throw new UnreadableLineException("it has no time; name the field with --map time=FIELD");
    }
    arrival = timestamps.parse(time);
    if (arrival < 0) {
      throw notA("time in ISO 8601, in the common log format or since 1970", time);
    }
    wholeSeconds = timestamps.wasInWholeSeconds();
    if (start == null && durationNanos > 0) {
      // The request ended, on average, in the middle of a second that is all the line gives.
      arrival -= wholeSeconds ? (durationNanos + SECOND / 2) / SECOND * SECOND : durationNanos;
    }
  }

  private void readRequest(LineFields line) throws UnreadableLineException {
    ByteSlice request = line.value(Column.REQUEST);
    ByteSlice methodField = line.value(Column.METHOD);
    ByteSlice path = line.value(Column.PATH);
    boolean isLine = request != null && request.find(' ', 0) < request.length();
    if (request != null && isLine && !line.isChosen(Column.PATH)) {
      int space = request.find(' ', 0);
      int last = request.findLast(' ');
      method.set(request, 0, space);
      boolean versioned = last > space && request.hasAt(last + 1, "HTTP/");
      target.set(request, space + 1, versioned ? last : request.length());
    } else {
      path = path != null ? path : request;
      if (path == null || methodField == null) {
        throw new UnreadableLineException(
            line.logs(FieldMapping.slotOf(Column.REQUEST)) && methodField == null
                ? "the client sent no request"
                : "it has no method and path; name them with --map method=FIELD --map path=FIELD");
      }
      method.set(methodField, 0, methodField.length());
      target.set(path, 0, path.length());
      ByteSlice query = line.value(Column.QUERY);
      if (query != null && target.find('?', 0) == target.length()) {
        target.set(target + (query.peek(0) == '?' ? "" : "?") + query);
      }
    }
    if (!isMethod(method)) {
      throw notA("method", method);
    }
    if (target.peek(0) != '/' && !target.hasAt(0, "*")) {
      dropOrigin(line);
    }
  }

  /** A target that was logged as a whole URL gives the host, if no field does. */
  private void dropOrigin(LineFields line) throws UnreadableLineException {
    int colon = target.find(':', 0);
    if (!target.hasAt(colon, "://")) {
      throw notA("path", target);
    }
    int end = Math.min(target.find('/', colon + 3), target.find('?', colon + 3));
    line.offer(HOST_OF_URL, target.subSequence(colon + 3, end));
    target.set(target, end, target.length());
    if (target.peek(0) != '/') {
      target.set("/" + target);
    }
  }

  private static boolean isMethod(ByteSlice text) {
    for (int i = 0; i < text.length(); i++) {
      char letter = (char) (text.charAt(i) | ' ');
      if ((letter < 'a' || letter > 'z') && text.charAt(i) != '-' && text.charAt(i) != '_') {
        return false;
      }
    }
    return text.length() > 0;
  }

  private static long duration(LineFields line) throws UnreadableLineException {
    ByteSlice text = line.value(Column.DURATION);
    if (text == null) {
      return -1;
    }
    long unit = line.unitOfDuration();
    ByteSlice number = text;
    if (text.peek(text.length() - 1) == 's') {
      int end = text.length();
      while (end > 0 && !NumberParser.isDigit(text.charAt(end - 1))) {
        end--;
      }
      unit = NumberParser.nanosOfUnit(text.subSequence(end, text.length()).strip().toString());
      number = text.subSequence(0, end);
    }
    // Without one, the line still serves every limit that needs no duration.
    long nanos = unit == 0 ? -1 : NumberParser.scaled(number, unit);
    if (nanos > LONGEST_REQUEST_NANOS) {
      throw notA("duration of up to a year", text);
    }
    return nanos;
  }

  private static long amount(@Nullable ByteSlice text, String what) throws UnreadableLineException {
    if (text == null || (text.length() == 2 && text.hasAt(0, "-1"))) {
      return 0;
    }
    long amount = NumberParser.scaled(text, 1);
    if (amount < 0 || amount > Costs.MAX_AMOUNT) {
      throw notA(what, text);
    }
    return amount;
  }

  private static UnreadableLineException notA(String what, ByteSlice text) {
    return new UnreadableLineException(Spelling.quote(text.toString()) + " is not a " + what);
  }
}
