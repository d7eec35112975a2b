package dev.penstock.cli.log;

import static dev.penstock.cli.log.Numbers.SECOND;

import dev.penstock.engine.cost.Costs;
import dev.penstock.policy.IpAddress;
import dev.penstock.policy.read.Spelling;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes a request of a line's fields. What it holds is good until the next line is read. */
final class Interpreter {
  private static final long LONGEST_REQUEST_NANOS = Duration.ofDays(365).toNanos();

  private final Timestamps timestamps = new Timestamps();
  private final int hostSlot;
  private final int forwardedForSlot;
  private final int firstCostSlot;

  final Slice method = new Slice();
  final Slice target = new Slice();
  final long[] costs;
  long arrival;
  boolean wholeSeconds;
  long requestBytes;
  long responseBytes;
  @Nullable IpAddress peer;

  /** Negative if the line does not tell. */
  long durationNanos;

  /** The host of a target that was logged as a whole URL. */
  private @Nullable Slice hostOfTarget;

  Interpreter(Layout layout) {
    hostSlot = layout.slotOfHeader(Layout.HOST);
    forwardedForSlot = layout.slotOfHeader(Layout.FORWARDED_FOR);
    costs = new long[layout.costs().size()];
    firstCostSlot = layout.slots() - costs.length;
  }

  void interpret(Line line) throws UnreadableLine {
    durationNanos = duration(line);
    readArrival(line);
    readRequest(line);
    requestBytes = amount(line.value(Column.REQUEST_BYTES), "request size");
    responseBytes = amount(line.value(Column.RESPONSE_BYTES), "response size");
    for (int i = 0; i < costs.length; i++) {
      costs[i] = amount(line.value(firstCostSlot + i), "cost");
    }
    // Envoy logs no peer, but has added it to X-Forwarded-For.
    Slice client = line.value(Column.CLIENT);
    client = client != null ? client : line.value(forwardedForSlot);
    peer = client == null ? null : lastAddressOf(client);
  }

  @Nullable Slice header(Line line, int slot) {
    Slice value = line.value(slot);
    return value == null && slot == hostSlot ? hostOfTarget : value;
  }

  static @Nullable IpAddress lastAddressOf(Slice hops) {
    int start = hops.findLast(',') + 1;
    return IpAddress.parse(hops, hops.peek(start) == ' ' ? start + 1 : start, hops.length());
  }

  private void readArrival(Line line) throws UnreadableLine {
    Slice start = line.isChosen(Column.TIME) ? null : line.value(Column.START);
    Slice time = start != null ? start : line.value(Column.TIME);
    if (time == null) {
      throw new UnreadableLine("it has no time; name the field with --map time=FIELD");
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

  private void readRequest(Line line) throws UnreadableLine {
    Slice request = line.value(Column.REQUEST);
    Slice methodField = line.value(Column.METHOD);
    Slice path = line.value(Column.PATH);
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
        throw new UnreadableLine(
            line.logs(Layout.slotOf(Column.REQUEST)) && methodField == null
                ? "the client sent no request"
                : "it has no method and path; name them with --map method=FIELD --map path=FIELD");
      }
      method.set(methodField, 0, methodField.length());
      target.set(path, 0, path.length());
      Slice query = line.value(Column.QUERY);
      if (query != null && target.find('?', 0) == target.length()) {
        target.set(target + (query.peek(0) == '?' ? "" : "?") + query);
      }
    }
    if (!isMethod(method)) {
      throw notA("method", method);
    }
    hostOfTarget = null;
    if (target.peek(0) != '/' && !target.hasAt(0, "*")) {
      dropOrigin();
    }
  }

  private void dropOrigin() throws UnreadableLine {
    int colon = target.find(':', 0);
    if (!target.hasAt(colon, "://")) {
      throw notA("path", target);
    }
    int end = Math.min(target.find('/', colon + 3), target.find('?', colon + 3));
    hostOfTarget = target.subSequence(colon + 3, end);
    target.set(target, end, target.length());
    if (target.peek(0) != '/') {
      target.set("/" + target);
    }
  }

  private static boolean isMethod(Slice text) {
    for (int i = 0; i < text.length(); i++) {
      char letter = (char) (text.charAt(i) | ' ');
      if ((letter < 'a' || letter > 'z') && text.charAt(i) != '-' && text.charAt(i) != '_') {
        return false;
      }
    }
    return text.length() > 0;
  }

  private static long duration(Line line) throws UnreadableLine {
    Slice text = line.value(Column.DURATION);
    if (text == null) {
      return -1;
    }
    long unit = line.unitOfDuration();
    Slice number = text;
    if (text.peek(text.length() - 1) == 's') {
      int end = text.length();
      while (end > 0 && !Numbers.isDigit(text.charAt(end - 1))) {
        end--;
      }
      unit = Numbers.nanosOfUnit(text.subSequence(end, text.length()).strip().toString());
      number = text.subSequence(0, end);
    }
    // Without one, the line still serves every limit that needs no duration.
    long nanos = unit == 0 ? -1 : Numbers.scaled(number, unit);
    if (nanos > LONGEST_REQUEST_NANOS) {
      throw notA("duration of up to a year", text);
    }
    return nanos;
  }

  private static long amount(@Nullable Slice text, String what) throws UnreadableLine {
    if (text == null || (text.length() == 2 && text.hasAt(0, "-1"))) {
      return 0;
    }
    long amount = Numbers.scaled(text, 1);
    if (amount < 0 || amount > Costs.MAX_AMOUNT) {
      throw notA(what, text);
    }
    return amount;
  }

  private static UnreadableLine notA(String what, Slice text) {
    return new UnreadableLine(Spelling.quote(text.toString()) + " is not a " + what);
  }
}
