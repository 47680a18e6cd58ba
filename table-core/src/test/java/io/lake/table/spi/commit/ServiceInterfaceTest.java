package io.lake.table.spi.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.common.SpillFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The service interface, with no Flink and nothing internal. */
class ServiceInterfaceTest {
  private static final Schema ROW =
      SchemaBuilder.record("r").fields().requiredLong("id").endRecord();
  private static final TableDefinition TABLE =
      TableDefinition.of("t", ROW, List.of("id"), List.of(), null);
  private static final FileGroupId GROUP = new FileGroupId("", "group-0");

  @TempDir Path directory;

  @Test
  void writesCommitsCompactsAndReads() throws IOException {
    TableLocation location = TableLocation.of(directory.toString());
    Storage storage = location.open();
    try (CommitSession session = start(location);
        TableWriter writer =
            new TableWriter(
                storage, TABLE, session.epoch(), "0-1-0", 1 << 20, SpillFile.defaultDirectory())) {
      writer.rows().begin(session.timeAfter(CommitSession.NO_BARRIER));
      writer.rows().insert(GROUP, change(new ChangeEncoder(TABLE), 7));
      CommitLedger ledger = new CommitLedger(session.recovered());
      ledger.add(writer.finish().orElseThrow());
      ledger.seal(1);
      session.commit(1, ledger.release(1), true);
      session.maintain();
      session.report(session.nextCompaction(0).orElseThrow().run(storage, () -> false));
      session.maintain();
    }
    assertThat(read(storage, ScanRequest.ALL.baseFilesOnly())).containsExactly(7L);
  }

  @Test
  void manyTablesShareOneBufferAndHoldNoThreadEach() throws Exception {
    List<TableLocation> tables =
        IntStream.range(0, 20).mapToObj(i -> TableLocation.of(directory + "/" + i)).toList();
    List<CommitSession> sessions = new ArrayList<>();
    List<TableWriter> writers = new ArrayList<>();
    for (TableLocation table : tables) {
      CommitSession session = start(table);
      sessions.add(session);
      // Too small for even one chunk of each table.
      TableWriter writer =
          writers.isEmpty()
              ? new TableWriter(
                  table.open(),
                  TABLE,
                  session.epoch(),
                  "0-1-0",
                  128 << 10,
                  SpillFile.defaultDirectory())
              : new TableWriter(table.open(), TABLE, session.epoch(), writers.get(0));
      writer.rows().begin(session.timeAfter(CommitSession.NO_BARRIER));
      writers.add(writer);
    }
    for (int id = 0; id < 100; id++) {
      Change change = change(new ChangeEncoder(TABLE, tables.get(id % 20)), id);
      writers.get(id % 20).rows().insert(GROUP, change);
    }
    for (int i = 0; i < 20; i++) {
      CommitLedger ledger = new CommitLedger(sessions.get(i).recovered());
      ledger.add(writers.get(i).finish().orElseThrow());
      ledger.seal(1);
      sessions.get(i).commit(1, ledger.release(1), false);
      assertThat(read(tables.get(i).open(), ScanRequest.ALL))
          .containsExactlyInAnyOrder(i + 0L, i + 20L, i + 40L, i + 60L, i + 80L);
    }
    // A thread takes a moment to leave its lane.
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> thread.getName().startsWith("lake-"))
        .hasSizeLessThan(tables.size());
    writers.forEach(TableWriter::close);
    sessions.forEach(CommitSession::close);
  }

  private static CommitSession start(TableLocation location) throws IOException {
    Job job =
        new Job(
            "job",
            0,
            "a test",
            Job.Recovery.CHECKPOINT,
            TABLE,
            Job.Services.DEFAULT,
            Intent.INSERT,
            Map.of());
    return CommitSession.start(location, job, new SyncOptions(Map.of()), null).orElseThrow();
  }

  private static Change change(ChangeEncoder encoder, long id) {
    return new Change()
        .wrap(encoder.upsert(Bytes.of(Values.encode(ROW.getField("id"), id)), new int[] {0}));
  }

  private static List<Object> read(Storage storage, ScanRequest request) throws IOException {
    List<Object> ids = new ArrayList<>();
    for (Split split : SplitPlanner.latest(storage).plan(request)) {
      try (RowCursor rows = split.open(storage, ROW, Split.MERGE_BYTES)) {
        while (rows.next()) {
          ids.add(Values.readRecord(ROW, new DatumInput().reset(rows.row())).get("id"));
        }
      }
    }
    return ids;
  }
}
