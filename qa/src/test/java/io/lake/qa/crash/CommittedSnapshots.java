package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Readers;
import io.lake.qa.workload.Model;
import io.lake.qa.workload.Update;
import io.lake.qa.workload.Workload;
import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;

/**
 * Rebuilds every snapshot that a copy-on-write table ever had. In each, a lane must hold just what
 * its input makes up to the step that its marker shows. The last snapshot alone would hide a lost
 * checkpoint that later upserts have overwritten.
 */
final class CommittedSnapshots {
  private record Stored(Update row, int run) {}

  private final Input input;
  private final List<Model> models = Stream.generate(Model::new).limit(Workload.LANES).toList();
  private final long[] stepsApplied = new long[Workload.LANES];

  private CommittedSnapshots(Input input) {
    this.input = input;
  }

  static void verify(KeptFiles kept, Input input) throws IOException {
    CommittedSnapshots snapshots = new CommittedSnapshots(input);
    Schema schema = kept.schema();
    Map<FileGroupId, List<Stored>> groups = new HashMap<>();
    for (List<DataFile> commit : kept.byInstant()) {
      assertThat(commit).noneMatch(DataFile::isLog);
      for (DataFile file : commit) {
        groups.put(file.group(), read(kept.storage(), file, schema));
      }
      List<Stored> rows = groups.values().stream().flatMap(List::stream).toList();
      for (int lane = 0; lane < Workload.LANES; lane++) {
        snapshots.check(commit.get(0).instant(), lane, rows);
      }
    }
    assertThat(snapshots.stepsApplied).containsOnly(input.steps());
  }

  private void check(InstantTime commit, int lane, List<Stored> snapshot) {
    Optional<Stored> marker =
        snapshot.stream()
            .filter(stored -> stored.row().id().equals(Workload.marker(lane)))
            .findAny();
    long steps = marker.map(stored -> Workload.stepOf(stored.row().position()) + 1).orElse(0L);
    // Until a replay has caught up, the table also holds later rows of the run before.
    if (marker.isPresent() && steps < input.runs().get(marker.get().run()).firstNewStep()) {
      return;
    }
    String what = "lane " + lane + " as of " + commit;
    assertThat(steps).as("steps of " + what).isGreaterThanOrEqualTo(stepsApplied[lane]);
    while (stepsApplied[lane] < steps) {
      input.workload().step(lane, stepsApplied[lane]++).forEach(models.get(lane)::apply);
    }
    Readers.assertSameRows(
        what,
        snapshot.stream().map(Stored::row).filter(row -> row.id().startsWith(lane + "-")).toList(),
        models.get(lane).liveRows());
  }

  private static List<Stored> read(Storage storage, DataFile file, Schema schema)
      throws IOException {
    GenericDatumReader<GenericRecord> decoder = new GenericDatumReader<>(schema);
    List<Stored> rows = new ArrayList<>();
    try (RowCursor cursor =
        new RecordCursor(BaseFileReader.open(storage, file, schema, List.of()))) {
      while (cursor.next()) {
        Bytes bytes = cursor.row();
        GenericRecord row =
            decoder.read(
                null,
                DecoderFactory.get()
                    .binaryDecoder(bytes.array(), bytes.offset(), bytes.length(), null));
        rows.add(
            new Stored(
                new Update(
                    row.get("id").toString(),
                    (Long) row.get("version"),
                    row.get("region").toString(),
                    (Long) row.get("position"),
                    (Boolean) row.get("deleted")),
                (Integer) row.get("run")));
      }
    }
    return rows;
  }
}
