package dev.penstock.cli.log;

import dev.penstock.cli.Unusable;
import dev.penstock.policy.IpRange;
import dev.penstock.policy.read.Spelling;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.ZipException;

/** The requests of some logs. All are read first, and then played once, in order of arrival. */
public final class Traffic implements Closeable {
  private static final int BATCH_BYTES = 8 << 20;
  private static final int FAULTS_SHOWN = 5;
  private static final int EXCERPT_LENGTH = 80;

  private final Layout layout;
  private final List<List<IpRange>> proxyLists;
  private final Sorter sorter;
  private final JsonFormat json;
  private final TextFormat text;
  private final Line line;
  private final Interpreter request;
  private final ByteBuffer record = ByteBuffer.allocate(LoggedRequest.MAX_BYTES);
  private final List<Contents> logs = new ArrayList<>();
  private final List<String> faults = new ArrayList<>();
  private long skipped;
  private long first = Long.MAX_VALUE;
  private long last;
  private boolean hasWholeSeconds;

  /**
   * Starts with no logs.
   *
   * @param proxyLists those that {@link Contents#hiddenBy} will be asked about
   */
  public Traffic(Layout layout, List<List<IpRange>> proxyLists) throws IOException {
    this.layout = layout;
    this.proxyLists = proxyLists;
    this.sorter = new Sorter(BATCH_BYTES);
    this.json = new JsonFormat(layout);
    this.text = new TextFormat(layout);
    this.line = new Line(layout);
    this.request = new Interpreter(layout);
  }

  /** Adds a log, of which some line must be readable. */
  public void read(String name, InputStream in) throws IOException {
    var contents = new Contents(name, layout, proxyLists);
    String firstFault = null;
    long number = 0;
    try {
      for (var lines = new Lines(in); lines.next(); ) {
        number++;
        try {
          if (lines.isTooLong()) {
            throw new UnreadableLine("it is longer than 1 MiB");
          }
          add(lines.line(), contents);
        } catch (UnreadableLine e) {
          if (skipped++ < FAULTS_SHOWN || firstFault == null) {
            String fault = describe(name + ":" + number, lines.line(), e);
            firstFault = firstFault == null ? fault : firstFault;
            faults.add(fault);
          }
        }
      }
    } catch (EOFException | ZipException e) {
      throw new Unusable(name + ": the gzip data is cut short or damaged after line " + number);
    }
    if (contents.requests() == 0) {
      throw new Unusable(
          name + (firstFault == null ? ": is empty" : ": no line is readable\n  " + firstFault));
    }
    logs.add(contents);
  }

  private void add(Slice whole, Contents contents) throws UnreadableLine, IOException {
    Slice own = Prefixes.drop(whole);
    if (own.isEmpty()) {
      return;
    }
    line.clear();
    if (own.peek(0) == '{') {
      json.read(own, line);
    } else {
      text.read(own, line);
    }
    request.interpret(line);
    LoggedRequest.write(request, line, layout, logs.size(), record.clear());
    sorter.add(record);
    contents.count(line, request);
    first = Math.min(first, request.arrival);
    last = Math.max(last, request.arrival);
    hasWholeSeconds |= request.wholeSeconds;
  }

  private static String describe(String place, Slice text, UnreadableLine fault) {
    if (text.find('\0', 0) < text.length()) {
      return place + ": it has NUL bytes; a log must be UTF-8 text, plain or gzipped";
    }
    return place
        + ": "
        + fault.getMessage()
        + ": "
        + Spelling.printable(text.toString(), EXCERPT_LENGTH);
  }

  /**
   * Hands over every request, in order of arrival.
   *
   * @param spread whether requests of one whole second are spread over it, or come all at once
   */
  public void play(boolean spread, Consumer<LoggedRequest> player) throws IOException {
    layout.requireChosenFieldsSeen();
    var spreader = new Spreader(player);
    Consumer<LoggedRequest> next = spread ? spreader : player;
    sorter.drain(bytes -> next.accept(new LoggedRequest(layout, bytes)));
    spreader.finish();
  }

  public List<Contents> logs() {
    return logs;
  }

  public long requests() {
    return logs.stream().mapToLong(Contents::requests).sum();
  }

  public long skipped() {
    return skipped;
  }

  /** The first few lines that were skipped, and why. */
  public List<String> faults() {
    return faults.subList(0, Math.min(FAULTS_SHOWN, faults.size()));
  }

  /** The earliest arrival, in nanoseconds since 1970. */
  public long first() {
    return first;
  }

  /** The latest arrival, before any spreading. */
  public long last() {
    return last;
  }

  public boolean hasWholeSeconds() {
    return hasWholeSeconds;
  }

  @Override
  public void close() throws IOException {
    sorter.close();
  }
}
