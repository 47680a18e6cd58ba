package io.lake.table.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogGathererTest {
  private static final Schema SCHEMA = EncodedRow.schema("id long, v string");
  private static final TableDefinition TABLE =
      TableDefinition.of("t", SCHEMA, List.of("id"), List.of(), null);
  private static final InstantTime INSTANT = new InstantTime("20260101000000000");
  private static final FileGroupId GROUP = new FileGroupId("p=0", "shared");
  private static final FileGroupId OWN = new FileGroupId("p=0", "own");

  private final ChangeEncoder encoder = new ChangeEncoder(TABLE);
  private final List<InstantWriter> writers = new ArrayList<>();
  private Storage storage;
  private LogGatherer gatherer;

  @BeforeEach
  void open(@TempDir Path directory) {
    storage = new LocalStorage(directory.toString());
  }

  @AfterEach
  void close() {
    writers.forEach(InstantWriter::close);
    gatherer.close();
  }

  @Test
  void smallLogsOfASharedGroupBecomeOneFile() throws IOException {
    start(64 << 20, 64 << 20);
    for (int id = 0; id < 3; id++) {
      writers.get(id).insert(GROUP, row(id, "a"));
      writers.get(id).delete(GROUP, row(10 + id, ""));
    }
    writers.get(0).insert(OWN, row(3, "a"));

    List<WrittenFile> files = finish();

    assertThat(files)
        .map(log -> log.file().path() + " " + log.inserts() + " " + log.deletes())
        .containsExactly(
            "p=0/.own_20260101000000000.log.1_0-3-0 1 0",
            "p=0/.shared_20260101000000000.log.1_9-1-0 3 3");
  }

  @ParameterizedTest
  @CsvSource({"1, 32, 32", "2, 32, 4096", "3, 2048, 32", "4, 2048, 4096", "5, 65536, 65536"})
  void theLogsMergeToWhatWasWritten(int seed, int writerKilobytes, int gathererKilobytes)
      throws IOException {
    start(writerKilobytes << 10, gathererKilobytes << 10);
    Random random = new Random(seed);
    Map<String, Integer> expected = new HashMap<>();
    for (int i = 0; i < 3000; i++) {
      int id = random.nextInt(30);
      InstantWriter writer = writers.get(id % writers.size());
      // Phases of few and of many groups, so that a group's logs are large at times and then small.
      FileGroupId group = new FileGroupId("p=" + random.nextInt(i / 500 % 2 == 0 ? 1 : 6), "g");
      if (random.nextInt(4) == 0) {
        writer.delete(group, row(id, ""));
        expected.remove(group + "/" + id);
      } else {
        Change change = row(id, i + "x".repeat(random.nextInt(8) == 0 ? 150_000 : 50));
        writer.insert(group, change);
        expected.put(group + "/" + id, hashOf(change.row()));
      }
    }

    List<WrittenFile> files = finish();

    assertThat(files).map(log -> log.file().path()).doesNotHaveDuplicates();
    assertThat(merge(files)).isEqualTo(expected);
  }

  @Test
  void instantsThatNoBarrierSeparatedStayApart() throws IOException {
    start(1 << 20, 1 << 20);
    InstantWriter writer = writers.get(0);
    writer.insert(GROUP, row(1, "a"));
    writer.finish();
    writer.begin(INSTANT.plusMillis(5));
    writer.update(GROUP, row(1, "b"));
    writer.finish();

    assertThat(gatherer.finish())
        .allMatch(work -> work.files().get(0).file().instant().equals(work.instant()))
        .map(StagedWork::instant)
        .containsExactly(INSTANT, INSTANT.plusMillis(5));
  }

  @Test
  void aPartOfAFinishedInstantIsRefused() throws IOException {
    start(1 << 20, 1 << 20);
    writers.get(0).insert(GROUP, row(0, "a"));
    writers.get(0).finish();
    gatherer.finish();
    writers.get(1).insert(GROUP, row(1, "late"));

    assertThatIllegalStateException().isThrownBy(writers.get(1)::finish);
  }

  private void start(long writerBytes, long gathererBytes) {
    gatherer = new LogGatherer(storage, "9-1-0", gathererBytes);
    for (int i = 0; i < 3; i++) {
      InstantWriter writer =
          new InstantWriter(storage, TABLE, "staging", i + "-3-0", new WriteBuffers(writerBytes));
      writer.gatherSmallLogs(group -> !group.equals(OWN), part -> gatherer.add(part, "staging"));
      writer.begin(INSTANT);
      writers.add(writer);
    }
  }

  private List<WrittenFile> finish() throws IOException {
    List<WrittenFile> files = new ArrayList<>();
    for (InstantWriter writer : writers) {
      files.addAll(writer.finish().files());
    }
    gatherer.finish().forEach(work -> files.addAll(work.files()));
    return files;
  }

  private Map<String, Integer> merge(List<WrittenFile> files) throws IOException {
    for (WrittenFile log : files) {
      storage.move(log.stagedPath(), log.file().path());
    }
    Map<String, Integer> rows = new HashMap<>();
    for (Map.Entry<FileGroupId, List<DataFile>> group :
        files.stream()
            .map(WrittenFile::file)
            .collect(Collectors.groupingBy(DataFile::group))
            .entrySet()) {
      FileSlice slice = new FileSlice(group.getKey(), null, group.getValue());
      try (RowCursor cursor =
          SliceReader.open(storage, slice, SCHEMA, MergeRules.COMMIT_TIME, 1 << 20)) {
        while (cursor.next()) {
          rows.put(group.getKey() + "/" + cursor.key(), hashOf(cursor.row()));
        }
      }
    }
    return rows;
  }

  private Change row(long id, String value) {
    return EncodedRow.of(SCHEMA, id, value).upsert(encoder);
  }

  private static int hashOf(Bytes row) {
    return Arrays.hashCode(row.copy());
  }
}
