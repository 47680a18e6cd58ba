package io.lake.table.internal.adopt;

import io.lake.LakeException;
import io.lake.table.internal.datum.FieldOffsets;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/**
 * Checks the record keys and partition paths of stored rows. If Lake formatted either in another
 * way, an update would add a second row.
 *
 * @param bare whether a key of one column is stored without the column's name
 */
record StoredKeys(long rows, boolean bare) {

  static StoredKeys read(Storage storage, TableSnapshot snapshot, long memoryBytes)
      throws IOException {
    TableDefinition whole = snapshot.definition();
    Schema columns =
        Schemas.project(
            whole.schema(),
            Stream.concat(whole.keyFields().stream(), whole.partitionFields().stream())
                .distinct()
                .toList());
    TableDefinition table = whole.withSchema(columns);
    // The spellings that every key so far has had, the likelier first.
    Map<Boolean, RecordKeys> spellings = new LinkedHashMap<>();
    if (!table.isAppendOnly()) {
      for (TableDefinition candidate : List.of(table, table.withBareKey(!table.bareKey()))) {
        spellings.put(candidate.bareKey(), new RecordKeys(candidate));
      }
    }
    PartitionPaths partitions = new PartitionPaths(table);
    int[] offsets = new int[columns.getFields().size()];
    FieldOffsets fields = new FieldOffsets(columns, offsets.length);
    DatumInput in = new DatumInput();
    long rows = 0;
    for (ScanSplit split : snapshot.plan(ScanRequest.ALL)) {
      try (SplitReader reader = new SplitReader(storage, split, columns, memoryBytes)) {
        for (boolean first = true; reader.next(); first = false) {
          rows++;
          Bytes row = reader.row();
          fields.locate(in.reset(row));
          for (Schema.Field column : columns.getFields()) {
            offsets[column.pos()] = fields.valueStart(column, row.array());
          }
          Bytes key = reader.key();
          if (spellings.values().removeIf(keys -> differs(keys, row, offsets, key))
              && spellings.isEmpty()) {
            throw AdoptionSurvey.refusal(
                storage,
                "the key "
                    + Text.quote(reader.key().toString())
                    + " is not spelled as its columns and the other keys suggest, so Lake could not find rows again. "
                    + AdoptionSurvey.COPY);
          }
          // A split is one file group, and so one partition.
          if (first) {
            requirePath(storage, partitions, row, offsets, reader.partition());
          }
        }
      }
    }
    return new StoredKeys(rows, spellings.keySet().stream().findFirst().orElse(false));
  }

  private static boolean differs(RecordKeys keys, Bytes row, int[] offsets, Bytes stored) {
    try {
      Bytes spelled = keys.keyOf(row, offsets);
      return !Arrays.equals(
          spelled.array(),
          spelled.offset(),
          spelled.end(),
          stored.array(),
          stored.offset(),
          stored.end());
    } catch (LakeException refusedKey) {
      // A writer refuses a change to such a key too, so the row stays as it is.
      return false;
    }
  }

  private static void requirePath(
      Storage storage, PartitionPaths partitions, Bytes row, int[] offsets, String stored) {
    String problem = "Lake could not write to the partition " + Text.quote(stored) + ". ";
    String spelled;
    try {
      spelled = partitions.path(row, offsets).toString();
    } catch (LakeException e) {
      throw AdoptionSurvey.refusal(storage, problem + e.getMessage());
    }
    if (!spelled.equals(stored)) {
      throw AdoptionSurvey.refusal(
          storage,
          "%sIt would put those rows in %s. %s"
              .formatted(problem, Text.quote(spelled), AdoptionSurvey.COPY));
    }
  }
}
