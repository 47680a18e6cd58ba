package io.lake.table.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.ChangeEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Paths that a store would refuse. No test here opens a remote store. */
class StorePathsTest {
  private static final TableDefinition TABLE =
      new TableDefinition(
          "t",
          TableDefinition.Type.MERGE_ON_READ,
          EncodedRow.schema("id long, p string"),
          List.of("id"),
          List.of("p"),
          null,
          TableDefinition.IndexScope.PARTITION,
          false,
          false);

  @ParameterizedTest
  @CsvSource({
    "hdfs://nn/t, 12:30, ':'",
    "viewfs://c/t, 12:30, HDFS",
    "webhdfs://nn/t, .snapshot, HDFS",
    "abfss://c@account/t, Inc., ends in a dot",
    "wasb://c@account/t, a\u0081b, control character",
    "abfs://c@account/t, a\ufdd0b, noncharacter"
  })
  void aNameIsRefusedOnlyByItsOwnStore(String table, String value, String rule) {
    EncodedRow row = EncodedRow.of(TABLE.schema(), 1L, value);

    assertThatThrownBy(() -> row.upsert(encoder(table)))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("column 'p'", value.substring(0, 1), rule);
    assertThat(row.upsert(encoder("s3a://b/t")).partition()).hasToString(value);
    assertThat(row.delete(encoder(table)).partition()).hasToString(value);
  }

  @ParameterizedTest
  @CsvSource({"s3a://bucket/t, 894", "gs://bucket, 896", "abfs://c@a/t, 894", "hdfs://nn/t, 7869"})
  void aDirectoryLeavesRoomForItsFiles(String table, int longest) {
    PathRules rules = PathRules.of(TableLocation.of(table));

    assertThat(rules.problemOfDirectory("x".repeat(longest))).isEmpty();
    assertThat(rules.problemOfDirectory("x".repeat(longest + 1))).isPresent();
    assertThat(rules.problemOfDirectory("é".repeat(longest)).isEmpty())
        .as("counts characters rather than bytes")
        .isEqualTo(table.startsWith("hdfs"));
  }

  @Test
  void aLongTablePathLeavesLessForPartitions() {
    ChangeEncoder encoder = encoder("s3://b/" + "t".repeat(700));

    assertThatThrownBy(() -> EncodedRow.of(TABLE.schema(), 1L, "v".repeat(200)).upsert(encoder))
        .hasMessageContainingAll("column 'p'", "'vvv", "901 bytes", "S3 is 1,024");
  }

  @Test
  void theLongestLocalDirectoryHoldsTheLongestName(@TempDir Path directory) throws Exception {
    TableLocation table = TableLocation.of(directory.toString());
    PathRules rules = PathRules.of(table);
    Optional<String> longest =
        Stream.iterate("d", path -> path + (path.length() % 200 == 0 ? "/d" : "d"))
            .takeWhile(path -> rules.problemOfDirectory(path).isEmpty())
            .reduce((shorter, longer) -> longer);
    FileName log =
        new FileName(
            "lake-g" + "9".repeat(18) + "-p999999999-s0000-1023-0123456789abcdef",
            new InstantTime("20260101000000000"),
            999_999_999,
            "2047-1024-" + Integer.MAX_VALUE);
    String checksum = longest.orElseThrow() + "/." + log + ".crc";
    Storage storage = table.open();

    storage.write(checksum, new byte[1]);

    assertThat(storage.exists(checksum)).isTrue();
  }

  @Test
  void aTablePathThatTheStoreRefusesIsRefused() {
    for (String path :
        List.of(
            "s3a://b/" + "t".repeat(800),
            ("/" + "d".repeat(199)).repeat(20),
            "/data/" + "d".repeat(256),
            "hdfs://nn:8020/a:b/t",
            "gs://b/.well-known/acme-challenge",
            "gs://b/two\nlines",
            "abfs://c@a/v1./t",
            "abfs://c@a" + "/d".repeat(58))) {
      assertThatThrownBy(() -> PathRules.of(TableLocation.of(path)), "%s", path)
          .isInstanceOf(LakeException.class)
          .hasMessageContaining("The table's path");
    }
    assertThat(PathRules.of(TableLocation.of("hdfs://nn:8020/t")).problemOfName("a")).isEmpty();
  }

  private static ChangeEncoder encoder(String table) {
    return new ChangeEncoder(TABLE, TableLocation.of(table));
  }
}
