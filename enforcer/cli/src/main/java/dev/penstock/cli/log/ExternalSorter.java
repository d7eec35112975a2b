package dev.penstock.cli.log;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import org.agrona.collections.IntArrayList;

/**
 * Sorts records by the long that they start with, keeping the order of equal ones.
 *
 * <p>A window of a few minutes would do for one server's log, but not for logs that were joined
 * with cat or exported newest first. So this is a merge sort through a temporary file, which takes
 * any order in little memory. The file is its owner's alone, and on Unix has no name once open.
 */
final class ExternalSorter implements Closeable {
  private static final int MIN_BLOCK_BYTES = 512;
  private static final int MAX_BLOCK_BYTES = 64 << 10;
  private static final int HEAD_BYTES = Integer.BYTES + Long.BYTES;

  private final FileChannel file;
  private final ByteBuffer batch;
  private final IntArrayList offsets = new IntArrayList();
  private final List<Run> runs = new ArrayList<>();

  /**
   * A sorted stretch of the file, in which each record follows its length. Its block may be smaller
   * than a record.
   */
  private final class Run implements Comparable<Run> {
    final long end;
    long position;
    ByteBuffer block = ByteBuffer.allocate(0);
    long key;

    Run(long start, long end) {
      this.position = start;
      this.end = end;
    }

    boolean advance() throws IOException {
      if (block.remaining() < HEAD_BYTES && position < end) {
        block.compact();
        fill(block.limit((int) Math.min(block.capacity(), block.position() + end - position)));
      }
      if (!block.hasRemaining()) {
        return false;
      }
      key = block.getLong(block.position() + Integer.BYTES);
      return true;
    }

    ByteBuffer take(ByteBuffer record) throws IOException {
      int length = block.getInt();
      int held = Math.min(length, block.remaining());
      block.get(record.array(), record.arrayOffset(), held);
      return fill(record.limit(length).position(held));
    }

    private ByteBuffer fill(ByteBuffer buffer) throws IOException {
      while (buffer.hasRemaining()) {
        int read = file.read(buffer, position);
        if (read < 0) {
          throw new EOFException();
        }
        position += read;
      }
      return buffer.flip();
    }

    @Override
    public int compareTo(Run other) {
      return key != other.key ? Long.compare(key, other.key) : Long.compare(end, other.end);
    }
  }

  ExternalSorter(int batchBytes) throws IOException {
    batch = ByteBuffer.allocate(batchBytes);
    file = FileChannel.open(Files.createTempFile("penstock-", null), READ, WRITE, DELETE_ON_CLOSE);
  }

  /** Takes the bytes before the buffer's position. */
  void add(ByteBuffer record) throws IOException {
    if (batch.remaining() < Integer.BYTES + record.position()) {
      writeRun();
    }
    offsets.addInt(batch.position());
    batch.putInt(record.position()).put(record.array(), record.arrayOffset(), record.position());
  }

  /** Hands over each record, in order, in a buffer that is reused. */
  void drain(Consumer<ByteBuffer> reader) throws IOException {
    writeRun();
    var waiting = new PriorityQueue<Run>();
    // However many runs there are, their blocks together take about as much as a batch.
    int blockBytes = Math.clamp(batch.capacity() / runs.size(), MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
    for (Run run : runs) {
      run.block = ByteBuffer.allocate(blockBytes).flip();
      if (run.advance()) {
        waiting.add(run);
      }
    }
    for (Run run = waiting.poll(); run != null; run = waiting.poll()) {
      boolean more;
      do {
        reader.accept(run.take(batch));
        more = run.advance();
      } while (more && (waiting.isEmpty() || run.compareTo(waiting.element()) < 0));
      if (more) {
        waiting.add(run);
      }
    }
  }

  private void writeRun() throws IOException {
    long start = file.position();
    int[] order = orderOfBatch();
    offsets.addInt(batch.position());
    var out = new BufferedOutputStream(Channels.newOutputStream(file), MAX_BLOCK_BYTES);
    for (int index : order) {
      int offset = offsets.getInt(index);
      out.write(batch.array(), batch.arrayOffset() + offset, offsets.getInt(index + 1) - offset);
    }
    out.flush();
    runs.add(new Run(start, file.position()));
    offsets.clear();
    batch.clear();
  }

  /** A key's rank and its record's index fit in one long, so no object is made for a record. */
  private int[] orderOfBatch() {
    long[] keys = new long[offsets.size()];
    Arrays.setAll(keys, index -> batch.getLong(offsets.getInt(index) + Integer.BYTES));
    long[] sorted = keys.clone();
    Arrays.sort(sorted);
    Arrays.setAll(keys, index -> ((long) Arrays.binarySearch(sorted, keys[index]) << 32) | index);
    Arrays.sort(keys);
    return Arrays.stream(keys).mapToInt(key -> (int) key).toArray();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
