package io.lake.table.internal.basefile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.parquet.ParquetFiles;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.RandomData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Base files that Hudi wrote. */
class HudiBaseFileTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mor_all_types",
        "cow_three_level_lists",
        "mor_composite_key",
        "v6_cow",
        "v9_mor_defaults"
      })
  void readsTheRowsThatParquetJavaDoesAndFindsTheirKeys(String table) throws IOException {
    Path archive =
        Path.of(System.getProperty("lake.root"), "../shared/hudi-golden", table + ".tar.gz");
    assumeTrue(Files.exists(archive), "Hudi's sample tables are absent");
    int rows = 0;
    try (var tar = new TarArchiveInputStream(new GZIPInputStream(Files.newInputStream(archive)))) {
      for (var entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        if (entry.getName().endsWith(".parquet") && !entry.getName().contains(".hoodie")) {
          String name = Path.of(entry.getName()).getFileName().toString();
          Files.write(directory.resolve(name), tar.readAllBytes());
          rows +=
              check(
                  new DataFile(
                      "",
                      FileName.parse(name).orElseThrow(),
                      entry.getSize(),
                      DataFile.UNKNOWN,
                      DataFile.UNKNOWN));
        }
      }
    }
    assertThat(rows).isPositive();
  }

  private int check(DataFile file) throws IOException {
    Storage storage = new LocalStorage(directory.toString());
    List<GenericRecord> expected = ParquetFiles.readWithParquetJava(directory.resolve(file.path()));
    Schema schema = expected.get(0).getSchema();
    KeyFilter filter = BaseFileReader.keyFilter(storage, file);
    try (RowCursor cursor =
        new RecordCursor(BaseFileReader.open(storage, file, schema, List.of()))) {
      for (GenericRecord row : expected) {
        assertThat(cursor.next()).isTrue();
        assertThat(RandomData.decode(schema, cursor.row().copy())).hasToString(row.toString());
        assertThat(cursor.key()).hasToString(row.get(Schemas.RECORD_KEY).toString());
        assertThat(filter.mightContain(cursor.key())).isTrue();
        assertThat(filter.mightContain(Bytes.utf8(cursor.key() + "x"))).isFalse();
      }
      assertThat(cursor.next()).isFalse();
    }
    BaseFileReader.verify(storage, file);
    return expected.size();
  }
}
