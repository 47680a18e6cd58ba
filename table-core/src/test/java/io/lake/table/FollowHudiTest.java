package io.lake.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Follows the tables that Apache Hudi wrote. */
class FollowHudiTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cow_partitioned_clean",
        "cow_replacecommit",
        "mor_archived",
        "mor_composite_key",
        "mor_parquet_logs",
        "mor_partitioned",
        "mor_restore",
        "mor_rollback",
        "v6_cow",
        "v6_mor",
        "v8_mor_defaults",
        "v9_mor_defaults"
      })
  void eachCommitTakesACopyToTheNextSnapshot(String name) throws Exception {
    Path path = GoldenTables.unpack(name, directory);
    LakeTable table = LakeTable.open(path.toString());
    TableSnapshot latest = TableSnapshot.latest(TableLocation.of(path.toString()).open());
    String first =
        InstantTime.max(latest.timeline().commits().get(0).time(), latest.earliestRetained())
            .text();
    Map<String, String> copy = rowsOf(table.snapshotAsOf(first));

    ChangeFeed feed = table.followAfter(first);
    for (Optional<ChangeFeed.Batch> batch = feed.poll(); batch.isPresent(); batch = feed.poll()) {
      apply(batch.get().snapshot(), batch.get().scan(), copy);
      assertThat(copy).isEqualTo(rowsOf(batch.get().snapshot()));
    }
    assertThat(copy).isNotEmpty().isEqualTo(rowsOf(table.snapshot()));
  }

  @Test
  void withNoKeyAnOverwriteIsAnError() throws Exception {
    Path path = GoldenTables.unpack("cow_replacecommit", directory);
    Path properties = path.resolve(".hoodie/hoodie.properties");
    Files.write(
        properties,
        Files.readAllLines(properties).stream()
            .filter(line -> !line.startsWith("hoodie.table.recordkey.fields"))
            .toList());
    LakeTable table = LakeTable.open(path.toString());
    ChangeFeed feed = table.followAfter("2000-01-01");

    ChangeFeed.Batch inserts = feed.poll().orElseThrow();
    try (Stream<Row> rows = inserts.scan().rows()) {
      assertThat(rows).hasSameSizeAs(rowsOf(inserts.snapshot()).values()).noneMatch(Row::deleted);
    }
    assertThatThrownBy(feed::poll).isInstanceOf(LakeException.class).hasMessageContaining("no key");
  }

  private static Map<String, String> rowsOf(Snapshot snapshot) throws IOException {
    Map<String, String> rows = new TreeMap<>();
    apply(snapshot, snapshot.scan(), rows);
    return rows;
  }

  private static void apply(Snapshot snapshot, Scan scan, Map<String, String> copy)
      throws IOException {
    List<String> key = snapshot.keyColumns().isEmpty() ? snapshot.columns() : snapshot.keyColumns();
    try (Stream<Row> rows = scan.rows()) {
      rows.forEach(
          row ->
              copy.compute(
                  Stream.concat(key.stream(), snapshot.partitionColumns().stream())
                      .map(row::get)
                      .toList()
                      .toString(),
                  (identity, old) -> row.deleted() ? null : row.values().toString()));
    }
  }
}
