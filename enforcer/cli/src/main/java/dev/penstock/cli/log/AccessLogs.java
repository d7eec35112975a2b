package dev.penstock.cli.log;

import dev.penstock.cli.common.CommandException;
import dev.penstock.policy.address.IpRange;
import dev.penstock.policy.value.Spelling;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.Consumer;
import java.util.zip.ZipException;

/** The requests of some logs. All are read first, and then played once, in order of arrival. */
public final class AccessLogs implements Closeable {
  private static final int BATCH_BYTES = 8 << 20;
  private static final int ERRORS_SHOWN = 5;
  private static final int EXCERPT_LENGTH = 80;

  private final FieldMapping mapping;
  private final List<List<IpRange>> proxyLists;
  private final ExternalSorter sorter;
  private final LineParser parser;
  private final ByteBuffer record = ByteBuffer.allocate(LoggedRequest.MAX_BYTES);
  private final List<FieldCoverage> logs = new ArrayList<>();
  private final List<String> errors = new ArrayList<>();
  private final LongSummaryStatistics arrivals = new LongSummaryStatistics();
  private long skipped;
  private boolean hasWholeSeconds;

  /**
   * Starts with no logs.
   *
   * @param proxyLists those that {@link FieldCoverage#hiddenBy} will be asked about
   */
  public AccessLogs(FieldMapping mapping, List<List<IpRange>> proxyLists) throws IOException {
    this.mapping = mapping;
    this.proxyLists = proxyLists;
    this.sorter = new ExternalSorter(BATCH_BYTES);
    this.parser = new LineParser(mapping);
  }

  /** Adds a log, of which some line must be readable. */
  public void read(String name, InputStream in) throws IOException {
    var coverage = new FieldCoverage(name, mapping, proxyLists);
    String firstError = null;
    long number = 0;
    try {
      for (var lines = new LineReader(in); lines.next(); ) {
        number++;
        try {
          if (lines.isTooLong()) {
            throw new UnreadableLineException("it is longer than 1 MiB");
          }
          add(lines.line(), coverage);
        } catch (UnreadableLineException e) {
          if (skipped++ < ERRORS_SHOWN || firstError == null) {
            String error = describe(name + ":" + number, lines.line(), e);
            firstError = firstError == null ? error : firstError;
            errors.add(error);
          }
        }
      }
    } catch (EOFException | ZipException e) {
      throw new CommandException(
          name + ": the gzip data is cut short or damaged after line " + number);
    }
    if (coverage.requests() == 0) {
      throw new CommandException(
          name + (firstError == null ? ": is empty" : ": no line is readable\n  " + firstError));
    }
    logs.add(coverage);
  }

  private void add(ByteSlice whole, FieldCoverage coverage)
      throws UnreadableLineException, IOException {
    if (!parser.parse(whole)) {
      return;
    }
    RequestDecoder request = parser.request;
    LoggedRequest.write(request, parser.fields, mapping, logs.size(), record.clear());
    sorter.add(record);
    coverage.count(parser.fields, request);
    arrivals.accept(request.arrival);
    hasWholeSeconds |= request.wholeSeconds;
  }

  private static String describe(String place, ByteSlice text, UnreadableLineException error) {
    if (text.find('\0', 0) < text.length()) {
      return place + ": it has NUL bytes; a log must be UTF-8 text, plain or gzipped";
    }
    return place
        + ": "
        + error.getMessage()
        + ": "
        + Spelling.printable(text.toString(), EXCERPT_LENGTH);
  }

  /**
   * Hands over every request, in order of arrival.
   *
   * @param spread whether requests of one whole second are spread over it, or come all at once
   */
  public void play(boolean spread, Consumer<LoggedRequest> consumer) throws IOException {
    mapping.requireChosenFieldsSeen();
    var interpolator = new SubsecondInterpolator(consumer);
    Consumer<LoggedRequest> next = spread ? interpolator : consumer;
    sorter.drain(bytes -> next.accept(new LoggedRequest(mapping, bytes)));
    interpolator.finish();
  }

  public List<FieldCoverage> logs() {
    return logs;
  }

  public long requests() {
    return arrivals.getCount();
  }

  public long skipped() {
    return skipped;
  }

  /** The first few lines that were skipped, and why. */
  public List<String> errors() {
    return errors.subList(0, Math.min(ERRORS_SHOWN, errors.size()));
  }

  /** The earliest arrival, in nanoseconds since 1970. */
  public long first() {
    return arrivals.getMin();
  }

  /** The latest arrival, before any spreading. */
  public long last() {
    return arrivals.getMax();
  }

  public boolean hasWholeSeconds() {
    return hasWholeSeconds;
  }

  @Override
  public void close() throws IOException {
    sorter.close();
  }
}
