package dev.penstock.cli.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExternalSorterTest {
  @Test
  void mergesManyRunsWhoseRecordsAreLargerThanTheirBlocks() throws IOException {
    var random = new Random(1);
    List<ByteBuffer> records = new ArrayList<>();
    List<ByteBuffer> sorted = new ArrayList<>();
    try (var sorter = new ExternalSorter(4096)) {
      for (int i = 0; i < 3000; i++) {
        byte[] bytes = new byte[Long.BYTES + random.nextInt(random.nextBoolean() ? 20 : 2000)];
        random.nextBytes(bytes);
        records.add(ByteBuffer.wrap(bytes).putLong(0, random.nextInt(100)));
        sorter.add(ByteBuffer.wrap(bytes).position(bytes.length));
      }
      sorter.drain(
          record -> sorted.add(ByteBuffer.allocate(record.remaining()).put(record).flip()));
    }
    records.sort(Comparator.comparingLong(record -> record.getLong(0)));
    assertThat(sorted).isEqualTo(records);
  }
}
