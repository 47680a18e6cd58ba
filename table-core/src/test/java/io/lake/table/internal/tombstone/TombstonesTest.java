package io.lake.table.internal.tombstone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TombstonesTest {
  private static final InstantTime FIRST = new InstantTime("20260101000000000");
  private static final InstantTime SECOND = new InstantTime("20260102000000000");
  private static final List<Entry> SAMPLE =
      List.of(
          new Entry(SECOND, 1, -2, "ab"),
          new Entry(SECOND, Long.MIN_VALUE, 4, ""),
          new Entry(FIRST, 5, 6, "c"));

  private record Entry(InstantTime instant, long high, long low, String ordering) {}

  private Storage storage;

  @BeforeEach
  void open(@TempDir Path directory) {
    storage = new LocalStorage(directory.toString());
  }

  @Test
  void readsVersion1AndWritesVersion2() throws IOException {
    assertThat(read(commit("first", fixture(1)))).isEqualTo(SAMPLE);
    byte[] fixture = fixture(2);

    assertThat(read(commit("fixture", fixture))).isEqualTo(SAMPLE);
    TombstoneFile written = write("written", SAMPLE);
    assertThat(storage.read(written.path())).isEqualTo(fixture);
    assertThat(written)
        .isEqualTo(
            new TombstoneFile(
                "written", FIRST, SECOND, fixture.length, checksum(fixture, 0, fixture.length)));
  }

  @Test
  void foldingKeepsTheChosenInstantsOfAllInputs() throws IOException {
    List<Entry> many =
        LongStream.range(0, 20_000)
            .mapToObj(i -> new Entry(i < 7_000 ? FIRST : SECOND, i, -i, "o" + i))
            .toList();
    List<TombstoneFile> inputs = List.of(write("many", many), write("few", SAMPLE));

    TombstoneFile folded =
        TombstoneWriter.fold(storage, inputs, SECOND::equals, "staging", "folded").orElseThrow();
    storage.move("staging/folded", folded.path());

    assertThat(folded.oldest()).isEqualTo(SECOND);
    assertThat(read(folded))
        .isEqualTo(
            Stream.concat(many.stream(), SAMPLE.stream())
                .filter(entry -> entry.instant().equals(SECOND))
                .toList());
  }

  @Test
  void foldingAllAwayLeavesNoFile() throws IOException {
    assertThat(
            TombstoneWriter.fold(
                storage, List.of(write("few", SAMPLE)), instant -> false, "staging", "folded"))
        .isEmpty();
    assertThat(storage.list("staging")).isEmpty();
  }

  @Test
  void noticesEveryChangedByteAndEveryTruncation() throws IOException {
    TombstoneFile file = write("few", SAMPLE);
    byte[] content = storage.read(file.path());
    for (int i = 0; i < content.length; i++) {
      byte[] flipped = content.clone();
      flipped[i] ^= (byte) (1 << i % 8);
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(content, i))) {
        overwrite(file, damaged);
        assertThatThrownBy(() -> read(file))
            .as("byte %d", i)
            .isInstanceOf(LakeException.class)
            .hasMessageContaining(file.path());
      }
    }
    storage.delete(file.path());
    assertThatThrownBy(() -> read(file)).isInstanceOf(DamagedFileException.class);
  }

  @Test
  void noticesAnotherFileInItsPlace() throws IOException {
    TombstoneFile file = write("a", List.of(new Entry(FIRST, 1, 1, "a")));
    write("a", List.of(new Entry(FIRST, 1, 1, "b")));

    assertThatThrownBy(() -> read(file)).hasMessageContaining("not the one that was committed");
  }

  @Test
  void nonsenseWithRightChecksumsIsReadOrRefused() throws IOException {
    byte[] content = storage.read(write("few", SAMPLE.subList(0, 2)).path());
    int start = 9;
    int length = content.length - start - Integer.BYTES;
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 2000; i++) {
      byte[] fuzzed = content.clone();
      fuzzed[start + random.nextInt(length)] = (byte) random.nextInt();
      ByteBuffer.wrap(fuzzed)
          .order(ByteOrder.LITTLE_ENDIAN)
          .putInt(start + length, TombstoneWriter.blockChecksum(fuzzed, start, length));
      try {
        assertThat(read(commit("few", fuzzed))).isNotEmpty();
      } catch (DamagedFileException e) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(500);
  }

  private byte[] fixture(int version) throws IOException {
    try (InputStream in = getClass().getResourceAsStream("tombstones-v" + version + ".bin")) {
      return in.readAllBytes();
    }
  }

  private TombstoneFile write(String name, List<Entry> entries) throws IOException {
    try (OutputStream out = storage.create(TombstoneFile.DIRECTORY + "/" + name)) {
      TombstoneWriter writer = new TombstoneWriter(out);
      for (Entry entry : entries) {
        writer.write(
            entry.instant(), entry.high(), entry.low(), Bytes.utf8(entry.ordering()), Bytes.NONE);
      }
      return writer.finish(name);
    }
  }

  private TombstoneFile commit(String name, byte[] content) throws IOException {
    TombstoneFile file =
        new TombstoneFile(
            name, FIRST, SECOND, content.length, checksum(content, 0, content.length));
    overwrite(file, content);
    return file;
  }

  /** Goes around the storage, whose every write waits for the disk. */
  private void overwrite(TombstoneFile file, byte[] content) throws IOException {
    Path path = Path.of(storage.location(), file.path());
    Files.createDirectories(path.getParent());
    Files.write(path, content);
  }

  private List<Entry> read(TombstoneFile file) throws IOException {
    List<Entry> entries = new ArrayList<>();
    try (TombstoneReader reader = TombstoneReader.open(storage, file)) {
      while (reader.next()) {
        entries.add(
            new Entry(
                reader.instant(),
                reader.hashHigh(),
                reader.hashLow(),
                reader.ordering().toString()));
      }
    }
    return entries;
  }

  private static long checksum(byte[] content, int offset, int length) {
    CRC32C crc = new CRC32C();
    crc.update(content, offset, length);
    return crc.getValue();
  }
}
