package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.Readers;
import io.lake.qa.SparkValues;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code ingest} loads the Parquet files that Spark writes, with the values that Spark reads. */
@Tag("heavy")
class SparkParquetTest {
  private static final String ROWS =
      """
      SELECT id, id % 2 = 0 AS flag, CAST(id % 100 AS TINYINT) AS tiny, CAST(-id AS SMALLINT) AS small,
        CAST(id AS INT) AS whole, CAST(id / 7 AS FLOAT) AS single, id / 7 AS wide,
        CAST(id / 8 AS DECIMAL(9, 3)) AS d9, CAST(-id / 8 AS DECIMAL(18, 3)) AS d18,
        CAST(id AS DECIMAL(38, 10)) AS d38, IF(id % 5 = 0, NULL, CONCAT('é', id % 9)) AS text,
        CAST(CONCAT('b', id) AS BINARY) AS bytes, DATE_ADD(DATE '1969-12-01', CAST(id AS INT)) AS day,
        TIMESTAMP_MILLIS(id * 86400123 - 9999999) AS instant,
        CAST(TIMESTAMP_MICROS(id * 86400123456) AS TIMESTAMP_NTZ) AS clock,
        ARRAY(id, NULL) AS items, MAP('k', id) AS entries,
        NAMED_STRUCT('a', id, 'b', ARRAY(NAMED_STRUCT('c', 'x'))) AS nested
      """;

  @TempDir Path directory;

  @Test
  void everyCodecLayoutAndType() throws Exception {
    List<String> codecs = List.of("none", "snappy", "gzip", "lz4", "lz4raw", "zstd");
    List<String> timestamps = List.of("INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS");
    List<Map<String, Object>> expected = new ArrayList<>();
    for (int i = 0; i < codecs.size(); i++) {
      Path part = directory.resolve("in/" + i);
      HudiJudge.get()
          .sql(
              "INSERT OVERWRITE DIRECTORY '%s' USING parquet OPTIONS (compression '%s', `parquet.writer.version` 'v%d') %s FROM RANGE(%d, %d)"
                  .formatted(part, codecs.get(i), 1 + i / 3, ROWS, 200 * i, 200 * i + 200),
              Map.of(
                  "spark.sql.parquet.outputTimestampType",
                  timestamps.get(i % 3),
                  "spark.sql.parquet.writeLegacyFormat",
                  String.valueOf(i % 2 == 1)));
      HudiJudge.get()
          .sql("SELECT * FROM parquet.`" + part + "`", Map.of())
          .forEach(row -> expected.add(SparkValues.ofMap(row)));
    }

    Path table = directory.resolve("t");
    JavaProcess run =
        LakeCommand.ingest(
            directory,
            List.of("--source=" + directory.resolve("in"), "--table=" + table, "--key=id"));
    assertThat(run.process().waitFor()).as(run::output).isZero();
    assertThat(expected).hasSize(1200);
    Readers.assertSameRows(
        "Lake's table", Readers.columns(table, expected.get(0).keySet()), expected);
  }
}
