package io.lake.table.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.tombstone.TombstoneReader;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import io.lake.table.testing.MemoryStorage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.avro.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InstantWriterTest {
  private static final Schema SCHEMA = EncodedRow.schema("id long, v string");
  private static final InstantTime INSTANT = new InstantTime("20260101000000000");
  private static final FileGroupId GROUP = new FileGroupId("region=us", "fg");

  private final ChangeEncoder encoder =
      new ChangeEncoder(TableDefinition.of("t", SCHEMA, List.of("id"), List.of(), null));
  private Storage storage;

  @BeforeEach
  void open(@TempDir Path directory) {
    storage = new LocalStorage(directory.toString());
  }

  @Test
  void writesRowsWithMetaColumnsAndThenDeletes() throws IOException {
    try (InstantWriter writer = writer(storage, 1 << 20)) {
      writer.delete(GROUP, row(4, ""));
      writer.insert(GROUP, row(1, "a"));
      writer.update(GROUP, row(2, "b"));

      WrittenFile written = writer.finish().files().get(0);

      assertThat(written.file().path()).isEqualTo("region=us/.fg_20260101000000000.log.1_0-1-2");
      assertThat(
              List.of(
                  written.inserts(),
                  written.updates(),
                  written.deletes(),
                  written.file().records()))
          .containsExactly(1L, 1L, 1L, 3L);
      ParsedLog log = parse(written);
      assertThat(log.deletedKeys()).containsExactly("4");
      assertThat(IntStream.range(0, 7).mapToObj(i -> String.valueOf(log.rows().get(0).get(i))))
          .containsExactly(INSTANT.text(), "null", "1", "region=us", "", "1", "a");
    }
  }

  @Test
  void aRowCancelsAPendingDeleteOfItsKey() throws IOException {
    try (InstantWriter writer = writer(storage, 1 << 20)) {
      writer.delete(GROUP, row(1, ""));
      writer.insert(GROUP, row(1, "back"));

      WrittenFile written = writer.finish().files().get(0);

      assertThat(parse(written).deletedKeys()).isEmpty();
      assertThat(List.of(written.inserts(), written.updates(), written.deletes()))
          .containsExactly(0L, 1L, 0L);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {64 << 10, 64 << 20})
  void theLogsReplayToWhatWasWrittenWhateverTheBudget(int budget) throws IOException {
    Random random = new Random(budget);
    Map<String, String> expected = new HashMap<>();
    StagedWork work;
    try (InstantWriter writer = writer(storage, budget)) {
      for (int i = 0; i < 6000; i++) {
        FileGroupId group = new FileGroupId("p=" + random.nextInt(2), "fg" + random.nextInt(2));
        int id = random.nextInt(40);
        if (random.nextInt(3) == 0) {
          writer.delete(group, row(id, ""));
          expected.remove(group + "/" + id);
        } else {
          String value = i + "x".repeat(random.nextInt(200) == 0 ? 20_000 : 100);
          if (expected.put(group + "/" + id, value) == null) {
            writer.insert(group, row(id, value));
          } else {
            writer.update(group, row(id, value));
          }
        }
      }
      work = writer.finish();
    }

    Map<String, String> replayed = new HashMap<>();
    for (WrittenFile written :
        work.files().stream()
            .sorted(Comparator.comparing(file -> file.file().name(), FileName.MERGE_ORDER))
            .toList()) {
      ParsedLog log = parse(written);
      FileGroupId group = written.file().group();
      log.rows().forEach(row -> replayed.put(group + "/" + row.get("id"), row.get("v").toString()));
      log.deletedKeys().forEach(key -> replayed.remove(group + "/" + key));
    }
    assertThat(replayed).isEqualTo(expected);
    assertThat(work.files()).map(file -> file.file().path()).doesNotHaveDuplicates();
    assertThat(work.files().size() > 4).isEqualTo(budget < 1 << 20);
  }

  @Test
  void cutsFilesAtSixteenMegabytesAndKeepsHugeRowsInAvro() throws IOException {
    try (InstantWriter writer = writer(storage, 64 << 20)) {
      for (int id = 0; id < 10; id++) {
        writer.update(GROUP, row(id, "x".repeat(2 << 20)));
      }
      List<WrittenFile> files = writer.finish().files();

      assertThat(files).map(file -> file.file().name().logVersion()).containsExactly(1, 2);
      assertThat(files).map(WrittenFile::updates).containsExactly(8L, 2L);
      assertThat(parse(files.get(0)).avroBlocks()).isEqualTo(8);
    }
  }

  @Test
  void manyRowsMakeAParquetBlockWithEachKeysLastVersion() throws IOException {
    try (InstantWriter writer = writer(storage, 64 << 20)) {
      for (int id = 0; id < 3000; id++) {
        writer.insert(GROUP, row(id, "replaced"));
        writer.update(GROUP, row(id, "v" + id));
      }
      writer.update(GROUP, row(5000, "v5000"));
      writer.delete(GROUP, row(7, ""));
      WrittenFile written = writer.finish().files().get(0);

      ParsedLog log = parse(written);
      assertThat(List.of(log.parquetBlocks(), log.avroBlocks())).containsExactly(1, 0);
      assertThat(List.of(written.inserts(), written.updates(), written.deletes()))
          .containsExactly(2999L, 1L, 1L);
      assertThat(log.deletedKeys()).containsExactly("7");
      assertThat(log.rows())
          .hasSize(3000)
          .allMatch(row -> row.get("v").toString().equals("v" + row.get("id")));
      assertThat(IntStream.range(0, 5).mapToObj(i -> String.valueOf(log.rows().get(1).get(i))))
          .containsExactly(INSTANT.text(), "null", "1", "region=us", "");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsOfManyPartitionsThatExceedTheBudgetMakeOneFileForEach(
      boolean append, @TempDir Path spills) throws IOException {
    MemoryStorage files = new MemoryStorage();
    TableDefinition table =
        TableDefinition.of(
            "t",
            EncodedRow.schema("id long, p int, v string"),
            append ? List.of() : List.of("id"),
            List.of("p"),
            null);
    ChangeEncoder changes = new ChangeEncoder(table);
    try (InstantWriter writer =
        new InstantWriter(files, table, "staging", "0-1-2", new WriteBuffers(1 << 20, spills))) {
      writer.begin(INSTANT);
      for (int id = 0; id < 30_000; id++) {
        Change change =
            EncodedRow.of(table.schema(), (long) id, id % 300, id + "x".repeat(200))
                .upsert(changes);
        if (append) {
          writer.append(change);
        } else {
          writer.insert(new FileGroupId(change.partition().toString(), "fg"), change);
        }
      }
      List<WrittenFile> written = writer.finish().files();

      assertThat(written).hasSize(300).allMatch(file -> file.file().records() == 100);
      if (!append) {
        assertThat(ParsedLog.of(files.read(written.get(0).stagedPath()), INSTANT, "").rows())
            .hasSize(100)
            .allMatch(row -> row.get("v").toString().startsWith(row.get("id") + "x"));
      }
    }
    assertThat(spills).isEmptyDirectory();
  }

  @Test
  void stagedNamesDifferAcrossPartitionsWritersAndInstants() throws IOException {
    List<StagedWork> all = new ArrayList<>();
    for (String token : List.of("0-2-0", "1-2-0")) {
      try (InstantWriter writer =
          new InstantWriter(
              storage,
              TableDefinition.of("t", SCHEMA, List.of("id"), List.of(), null),
              "staging",
              token,
              new WriteBuffers(1 << 20))) {
        for (InstantTime instant : List.of(INSTANT, INSTANT.plusMillis(1))) {
          writer.begin(instant);
          writer.insert(GROUP, row(1, ""));
          writer.insert(new FileGroupId("region=eu", "fg"), row(2, ""));
          writer.tombstone(row(3, ""), Bytes.utf8("o"));
          all.add(writer.finish());
        }
        assertThatThrownBy(() -> writer.begin(INSTANT.plusMillis(1)))
            .hasMessageContaining("does not follow");
      }
    }

    assertThat(all)
        .allSatisfy(
            work ->
                assertThat(work.files())
                    .map(file -> file.file().instant())
                    .containsExactly(work.instant(), work.instant()));
    assertThat(storage.list("staging")).hasSize(12);
  }

  @Test
  void tombstonesCountAgainstTheBudgetAndAllReadBack() throws IOException {
    List<TombstoneFile> files;
    try (InstantWriter writer = writer(storage, 128 << 10)) {
      for (int i = 0; i < 20_000; i++) {
        writer.tombstone(row(i, ""), Bytes.utf8(Integer.toString(i)));
      }
      files = writer.finish().tombstones();
    }

    int count = 0;
    for (TombstoneFile file : files) {
      storage.move("staging/" + file.name(), file.path());
      try (TombstoneReader reader = TombstoneReader.open(storage, file)) {
        for (; reader.next(); count++) {
          assertThat(new KeyHash(reader.hashHigh(), reader.hashLow()))
              .isEqualTo(KeyHash.of(reader.ordering()));
        }
      }
    }
    assertThat(count).isEqualTo(20_000);
    assertThat(files).hasSizeGreaterThan(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"write", "close"})
  void aFailureInTheBackgroundFailsEveryLaterCall(String failing) throws IOException {
    Storage broken =
        creating(
            () ->
                new OutputStream() {
                  @Override
                  public void write(int value) throws IOException {
                    fail("write");
                  }

                  @Override
                  public void close() throws IOException {
                    fail("close");
                  }

                  private void fail(String call) throws IOException {
                    if (call.equals(failing)) {
                      throw new IOException("disk full");
                    }
                  }
                });
    try (InstantWriter writer = writer(broken, 16 << 10)) {
      assertThatThrownBy(() -> writer.insert(GROUP, row(1, "x".repeat(20_000))))
          .hasMessageContaining("disk full");
      assertThatThrownBy(() -> writer.insert(GROUP, row(2, ""))).hasMessageContaining("disk full");
      assertThatThrownBy(writer::finish).hasMessageContaining("disk full");
    }
    try (InstantWriter writer = writer(broken, 1 << 20)) {
      writer.insert(GROUP, row(1, ""));
      assertThatThrownBy(writer::finish).hasMessageContaining("disk full");
    }
  }

  @Test
  void bytesNotYetWrittenStayWithinTheBudget() throws IOException {
    AtomicLong written = new AtomicLong();
    Storage slow =
        creating(
            () ->
                new ByteArrayOutputStream() {
                  @Override
                  public void close() throws IOException {
                    Threads.sleep(Duration.ofMillis(5));
                    written.addAndGet(size());
                  }
                });
    int budget = 256 << 10;
    Random random = new Random(1);
    try (InstantWriter writer = writer(slow, budget)) {
      for (int i = 1; i <= 4000; i++) {
        // Twice the bytes that the row is counted for, as hex digits compress to half.
        byte[] value = new byte[1000];
        random.nextBytes(value);
        writer.update(new FileGroupId("", "fg" + i % 5), row(i, HexFormat.of().formatHex(value)));
        assertThat(i * 1000L - written.get()).isLessThanOrEqualTo(budget / 2);
      }
    }
  }

  private static Storage creating(Supplier<OutputStream> streams) {
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (proxy, method, arguments) ->
                method.getName().equals("create") ? streams.get() : "table");
  }

  private static InstantWriter writer(Storage target, long budget) {
    InstantWriter writer =
        new InstantWriter(
            target,
            TableDefinition.of("t", SCHEMA, List.of("id"), List.of(), null),
            "staging",
            "0-1-2",
            new WriteBuffers(budget));
    writer.begin(INSTANT);
    return writer;
  }

  private Change row(long id, String value) {
    return EncodedRow.of(SCHEMA, id, value).upsert(encoder);
  }

  private ParsedLog parse(WrittenFile written) throws IOException {
    byte[] content = storage.read(written.stagedPath());
    CRC32C checksum = new CRC32C();
    checksum.update(content);
    assertThat(written.file().length()).isEqualTo(content.length);
    assertThat(written.file().checksum()).isEqualTo(checksum.getValue());
    return ParsedLog.of(content, INSTANT, written.file().partition());
  }
}
