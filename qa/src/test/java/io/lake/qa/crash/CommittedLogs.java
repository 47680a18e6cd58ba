package io.lake.qa.crash;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.log.LogRecords;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;

/** Reads the rows of every log that a merge-on-read table ever published. */
final class CommittedLogs {
  private CommittedLogs() {}

  static Sequences read(KeptFiles kept) throws IOException {
    Schema schema = kept.schema();
    List<List<Sequences.Written>> commits = new ArrayList<>();
    for (List<DataFile> files : kept.byInstant()) {
      List<DataFile> logs = files.stream().filter(DataFile::isLog).toList();
      if (!logs.isEmpty()) {
        commits.add(rows(kept.storage(), logs, schema));
      }
    }
    return new Sequences(commits);
  }

  private static List<Sequences.Written> rows(Storage storage, List<DataFile> logs, Schema schema)
      throws IOException {
    GenericDatumReader<GenericRecord> decoder = new GenericDatumReader<>(schema);
    List<Sequences.Written> rows = new ArrayList<>();
    try (RowCursor cursor =
        new RecordCursor(new LogRecords(storage, logs, schema, instant -> true))) {
      while (cursor.next()) {
        if (!cursor.isDelete()) {
          Bytes bytes = cursor.row();
          GenericRecord row =
              decoder.read(
                  null,
                  DecoderFactory.get()
                      .binaryDecoder(bytes.array(), bytes.offset(), bytes.length(), null));
          rows.add(
              new Sequences.Written(
                  cursor.key().toString(), (Integer) row.get("run"), (Long) row.get("position")));
        }
      }
    }
    // A key that moves has rows in several files of one commit, and files have no order.
    rows.sort(Comparator.comparingLong(Sequences.Written::position));
    return rows;
  }
}
