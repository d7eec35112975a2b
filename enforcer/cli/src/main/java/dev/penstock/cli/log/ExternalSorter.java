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
  private static final int BLOCK_BYTES = 2 * LoggedRequest.MAX_BYTES;

  private final FileChannel file;
  private final ByteBuffer batch;
  private final IntArrayList offsets = new IntArrayList();
  private final List<Run> runs = new ArrayList<>();

  /** A sorted stretch of the file. Its block begins with the whole of its next record. */
  private final class Run implements Comparable<Run> {
    final ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES).flip();
    final long end;
    long position;
    long key;

    Run(long start, long end) {
      this.position = start;
      this.end = end;
    }

    boolean advance() throws IOException {
      if (block.remaining() < BLOCK_BYTES / 2 && position < end) {
        block.compact();
        block.limit((int) Math.min(block.capacity(), block.position() + end - position));
        while (block.hasRemaining()) {
          int read = file.read(block, position);
          if (read < 0) {
            throw new EOFException();
          }
          position += read;
        }
        block.flip();
      }
      if (!block.hasRemaining()) {
        return false;
      }
      key = block.getLong(block.position());
      return true;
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
    if (batch.remaining() < record.position()) {
      writeRun();
    }
    offsets.addInt(batch.position());
    batch.put(record.array(), record.arrayOffset(), record.position());
  }

  /** Hands over each record, in order, at the position of a buffer. All of it must be read. */
  void drain(Consumer<ByteBuffer> reader) throws IOException {
    writeRun();
    var waiting = new PriorityQueue<Run>();
    for (Run run : runs) {
      if (run.advance()) {
        waiting.add(run);
      }
    }
    for (Run run = waiting.poll(); run != null; run = waiting.poll()) {
      boolean more;
      do {
        reader.accept(run.block);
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
    var out = new BufferedOutputStream(Channels.newOutputStream(file), BLOCK_BYTES);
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
    Arrays.setAll(keys, index -> batch.getLong(offsets.getInt(index)));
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
