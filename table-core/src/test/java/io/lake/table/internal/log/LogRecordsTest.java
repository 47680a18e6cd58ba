package io.lake.table.internal.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.lake.LakeException;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.log.TestLog.Write;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogRecordsTest {
  private static final Schema TEXT = Schemas.project(TestLog.ROW, List.of("text"));

  @TempDir Path table;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void returnsFilesBlocksAndRecordsNewestFirst(boolean withChecksum) throws IOException {
    DataFile first =
        new TestLog()
            .avro(1, rows("a", "b"))
            .parquet(1, rows("c", "d"))
            .save(table, 1, withChecksum);
    DataFile empty = new TestLog().save(table, 2, withChecksum);
    DataFile last =
        new TestLog()
            .deletes(3, rows("e", "f"))
            .avro(3, List.of(new Write("g", 1L, "", true)))
            .save(table, 3, withChecksum);
    assertThat(read(first, empty, last)).containsExactly("-g", "-f", "-e", "d", "c", "b", "a");
  }

  @Test
  void passesOverUnfinishedBlocksOfOtherWriters() throws IOException {
    byte[] lost = new TestLog().avro(1, rows("lost")).bytes();
    for (int kept = 6; kept < lost.length; kept += 7) {
      byte[] torn = Arrays.copyOf(lost, kept);
      TestLog log = new TestLog().avro(1, rows("a")).raw(torn).avro(1, rows("b")).raw(torn);
      assertThat(read(log.save(table, 1, false))).as("torn at %d", kept).containsExactly("b", "a");
    }
  }

  @Test
  void rollbackCancelsOnlyEarlierBlocksOfItsTarget() throws IOException {
    DataFile first = new TestLog().avro(1, rows("a")).avro(2, rows("failed")).save(table, 1, false);
    DataFile second =
        new TestLog()
            .block(
                0,
                Map.of(0, TestLog.time(3).text(), 1, TestLog.time(2).text(), 3, "0"),
                new byte[0])
            .avro(2, rows("retried"))
            .save(table, 2, false);
    assertThat(read(first, second)).containsExactly("retried", "a");
  }

  @Test
  void ignoresTheOutputOfLogCompaction() throws IOException {
    Map<Integer, String> header = TestLog.dataHeader(3);
    header.put(4, TestLog.time(1).text());
    TestLog log =
        new TestLog()
            .avro(1, rows("a"))
            .avro(2, rows("b"))
            .block(3, header, TestLog.avroContent(1, rows("a")));
    assertThat(read(log.save(table, 1, false))).containsExactly("b", "a");
  }

  @Test
  void refusesByNameWhatItCannotRead() throws IOException {
    Map<Integer, String> partial = TestLog.dataHeader(1);
    partial.put(7, "true");
    Map<String, TestLog> logs =
        Map.of(
            "partial updates", new TestLog().block(3, partial, TestLog.avroContent(1, rows("a"))),
            "HFile", new TestLog().block(4, TestLog.dataHeader(1), new byte[9]),
            "Kryo",
                new TestLog().block(1, TestLog.dataHeader(1), new byte[] {0, 0, 0, 2, 0, 0, 0, 0}),
            "blocks of type 9", new TestLog().block(9, TestLog.dataHeader(1), new byte[0]));
    for (Map.Entry<String, TestLog> log : logs.entrySet()) {
      DataFile file = log.getValue().save(table, 1, false);
      assertThatThrownBy(() -> read(file))
          .hasMessageContainingAll(log.getKey(), file.path(), "cannot read");
    }
  }

  @Test
  void anyDamageToOwnLogIsAnErrorBeforeItsFirstRow() throws IOException {
    TestLog log = new TestLog().avro(1, rows("a")).deletes(1, rows("b"));
    DataFile file = log.save(table, 1, true);
    Path path = table.resolve(file.path());
    for (int at = 0; at < file.length(); at++) {
      byte[] altered = log.bytes();
      altered[at] ^= 4;
      Files.write(path, altered);
      assertDamaged(file, "checksum");
      Files.write(path, Arrays.copyOf(log.bytes(), at));
      assertDamaged(file, "bytes instead of");
    }
    Files.delete(path);
    assertDamaged(file, "missing");
  }

  @Test
  void fuzzedLogsGiveRowsOrAClearErrorInBoundedMemory() throws IOException {
    byte[] whole =
        new TestLog()
            .avro(1, rows("a", "b"))
            .deletes(1, rows("c", "d"))
            .parquet(1, rows("e"))
            .bytes();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(7);
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
      byte[] bytes = whole.clone();
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(bytes.length - 4);
        if (random.nextBoolean()) {
          bytes[at] = (byte) random.nextInt();
        } else {
          ByteBuffer.wrap(bytes)
              .putInt(at, random.nextBoolean() ? Integer.MAX_VALUE : random.nextInt());
        }
      }
      DataFile file = new TestLog().raw(bytes).save(table, 1, random.nextBoolean());
      long allocated = threads.getCurrentThreadAllocatedBytes();
      try {
        assertThat(read(file)).hasSizeLessThanOrEqualTo(5);
      } catch (LakeException e) {
        assertThat(e).as("round %d", round).hasMessageContaining(file.path());
        refused++;
      }
      assertThat(threads.getCurrentThreadAllocatedBytes() - allocated)
          .as("round %d", round)
          .isLessThan(64 << 20);
    }
    assertThat(refused).isBetween(500, 1999);
  }

  private void assertDamaged(DataFile file, String problem) throws IOException {
    try (RowCursor cursor = open(file)) {
      assertThatThrownBy(cursor::next)
          .isInstanceOf(DamagedFileException.class)
          .hasMessageContainingAll(file.path(), problem);
    }
  }

  private static List<Write> rows(String... keys) {
    return Stream.of(keys).map(key -> Write.row(key, key)).toList();
  }

  private RowCursor open(DataFile... logs) {
    return new RecordCursor(
        new LogRecords(new LocalStorage(table.toString()), List.of(logs), TEXT, instant -> true));
  }

  private List<String> read(DataFile... logs) throws IOException {
    List<String> records = new ArrayList<>();
    try (RowCursor cursor = open(logs)) {
      while (cursor.next()) {
        records.add(
            cursor.isDelete()
                ? "-" + cursor.key()
                : (String)
                    JavaValues.readRecord(TEXT, new DatumInput().reset(cursor.row())).get("text"));
      }
    }
    return records;
  }
}
