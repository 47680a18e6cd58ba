package io.lake.table.internal.scan;

import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What a split reads of one file group.
 *
 * @param slice the rows; when it holds just the logs of a range of commits, also the deletes
 * @param before if given, the group at the start of the range; the deletes are then those of its
 *     keys that are no longer live
 * @param nullColumns the partition columns that the path gives as null. Other writers also store
 *     empty strings there, which Hudi reads as null.
 * @param pathValues the text of the other partition columns, if the files leave them out
 */
public record GroupRead(
    FileSlice slice,
    @Nullable FileSlice before,
    List<String> nullColumns,
    Map<String, String> pathValues)
    implements Serializable {

  public GroupRead {
    nullColumns = List.copyOf(nullColumns);
    pathValues = Map.copyOf(pathValues);
  }

  static GroupRead of(TableDefinition table, FileSlice slice, @Nullable FileSlice before) {
    String[] segments = slice.group().partition().split("/", -1);
    List<String> columns = table.partitionFields();
    List<String> nulls = new ArrayList<>();
    for (int i = 0; i < columns.size() && segments.length == columns.size(); i++) {
      String label = table.hiveStyle() ? table.storedName(columns.get(i)) + "=" : "";
      if (segments[i].equals(label + PartitionPaths.DEFAULT_PARTITION)) {
        nulls.add(columns.get(i));
      }
    }
    Map<String, String> values = new HashMap<>();
    if (!table.droppedColumns().isEmpty()) {
      List<@Nullable String> texts = new PartitionPaths(table).texts(slice.group().partition());
      for (int i = 0; i < columns.size(); i++) {
        String text = texts.get(i);
        if (text != null) {
          values.put(columns.get(i), text);
        }
      }
    }
    return new GroupRead(slice, before, nulls, values);
  }

  /** The live rows of a slice of a table that Lake writes, with all of the table's columns. */
  public static RowCursor openRows(
      Storage storage, TableDefinition table, FileSlice slice, Selection selection)
      throws IOException {
    GroupRead read = of(table, slice, null);
    Schema wanted = read.schemaFor(table.schema());
    boolean fills = read.fills(wanted);
    RowCursor rows =
        new RecordCursor(
            SliceReader.openBatches(
                storage,
                slice,
                fills ? Schemas.without(wanted, read.pathValues.keySet()) : wanted,
                MergeRules.COMMIT_TIME,
                selection,
                SliceReader.MERGE_BYTES));
    return fills ? new PathColumns(rows, wanted, read.pathValues) : rows;
  }

  /** Whether any of these columns has its value from the path. */
  boolean fills(Schema readSchema) {
    return pathValues.keySet().stream().anyMatch(name -> Schemas.find(readSchema, name) != null);
  }

  /** Makes columns null by asking for them under a name that no file has. */
  Schema schemaFor(Schema readSchema) {
    if (nullColumns.isEmpty()) {
      return readSchema;
    }
    List<Schema.Field> fields = new ArrayList<>();
    for (Schema.Field field : readSchema.getFields()) {
      boolean isNull =
          nullColumns.contains(Schemas.nameOf(field)) && Schemas.isNullable(field.schema());
      fields.add(
          new Schema.Field(isNull ? "_lake_null_" + field.name() : field.name(), field.schema()));
    }
    return Schemas.withFields(readSchema, fields);
  }
}
