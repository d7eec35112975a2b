package dev.penstock.cli.replay;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.util.function.LongSupplier;

/** A bar on standard error, once a run has gone on for a second. It leaves nothing behind. */
final class ProgressBar implements AutoCloseable {
  private static final long QUIET_NANOS = 1_000_000_000;
  private static final long REDRAW_NANOS = 100_000_000;
  private static final long STEPS_BETWEEN_CLOCK_READS = 4096;
  private static final int WIDTH = 30;
  private static final String CLEAR_LINE = "\r\033[K";

  private final PrintWriter terminal;
  private final LongSupplier nanoTime;
  private String label = "";
  private long total;
  private long done;
  private long nextClockRead;
  private long nextDraw;
  private boolean drawn;

  ProgressBar(PrintWriter terminal, LongSupplier nanoTime) {
    this.terminal = terminal;
    this.nanoTime = nanoTime;
    this.nextDraw = nanoTime.getAsLong() + QUIET_NANOS;
  }

  /** Java can tell only whether input and output are terminals, so this asks test(1). */
  static boolean standardErrorIsTerminal() {
    try {
      var test = new ProcessBuilder("test", "-t", "2").redirectError(Redirect.INHERIT);
      return test.start().onExit().join().exitValue() == 0;
    } catch (IOException e) {
      return false;
    }
  }

  /** Starts a stage of {@code total} steps; with 0, of an unknown number of bytes. */
  void begin(String label, long total) {
    this.label = label;
    this.total = total;
    done = 0;
    nextClockRead = 0;
  }

  void advance(long steps) {
    done += steps;
    if (done >= nextClockRead) {
      nextClockRead = done + STEPS_BETWEEN_CLOCK_READS;
      if (nanoTime.getAsLong() - nextDraw >= 0) {
        nextDraw = nanoTime.getAsLong() + REDRAW_NANOS;
        draw();
      }
    }
  }

  /** Advances by a step for each byte that is read. */
  InputStream watch(InputStream stream) {
    return new FilterInputStream(stream) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int read = super.read(bytes, offset, length);
        advance(Math.max(0, read));
        return read;
      }
    };
  }

  private void draw() {
    String state = (done >> 20) + " MiB";
    if (total > 0) {
      int percent = (int) Math.min(100, 100 * done / total);
      int filled = percent * WIDTH / 100;
      state = "[" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + percent + "%";
    }
    terminal.append(CLEAR_LINE).append(label).append(' ').append(state).flush();
    drawn = true;
  }

  @Override
  public void close() {
    if (drawn) {
      terminal.append(CLEAR_LINE).flush();
    }
  }
}
