package io.lake.table.internal.log;

import io.lake.table.internal.datum.FieldOffsets;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.datum.Skipper;
import io.lake.table.internal.parquet.ColumnBatch;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Locates the fields in the records of data blocks that share one schema. */
final class RowLayout {
  private static final String DELETE_MARKER = "_hoodie_is_deleted";
  private static final String OPERATION = "_hoodie_operation";
  private static final int NOT_A_UNION = -1;

  private final Schema schema;
  private final int[] metaValueBranches = new int[Schemas.META_COLUMNS.size()];
  private final Projection toRow;
  private final @Nullable Projection toDeleteMarker;
  private final List<Schema.Field> readFields;
  private final FieldOffsets offsets;
  private final Bytes stored = new Bytes();

  RowLayout(String json, Schema readSchema) {
    schema = Schemas.parseRecord(json);
    List<String> names = Schemas.columnNames(schema);
    if (Collections.indexOfSubList(names, Schemas.META_COLUMNS) != 0) {
      throw new UnsupportedLogException("rows without Hudi's meta columns");
    }
    if (names.contains(OPERATION)) {
      throw new UnsupportedLogException("changelog mode (the column " + OPERATION + ")");
    }
    Arrays.setAll(metaValueBranches, i -> valueBranch(schema.getFields().get(i)));
    readFields = readSchema.getFields();
    offsets = new FieldOffsets(readSchema, readFields.size());
    Schema columns = Schemas.withoutMetaColumns(schema);
    toRow = new Projection(columns, readSchema);
    toDeleteMarker = deleteMarker(columns);
  }

  /** The block's schema, with the meta columns. */
  Schema schema() {
    return schema;
  }

  // Each of these takes an input that is at the start of a record.

  /** Empty if the record has none. */
  Bytes readCommitTime(DatumInput in, Bytes view) {
    readMeta(in, 0, view);
    return view;
  }

  Bytes readSequenceNumber(DatumInput in, Bytes view) {
    skipMeta(in, 0);
    readMeta(in, 1, view);
    return view;
  }

  Bytes readKey(DatumInput in, Bytes view) {
    skipMeta(in, 0);
    skipMeta(in, 1);
    if (!readMeta(in, 2, view)) {
      throw new MalformedDataException("a row has no record key");
    }
    return view;
  }

  /** The row in the read schema; valid until the next call. */
  Bytes readRow(DatumInput in) {
    return toRow.apply(usersColumns(in, stored));
  }

  /** Adds each of the row's values to the batch of its column. */
  void readColumns(DatumInput in, ColumnBatch[] columns, int position) {
    Bytes row = readRow(in);
    offsets.locate(in.reset(row));
    for (int i = 0; i < columns.length; i++) {
      int start = offsets.valueStart(readFields.get(i), row.array());
      columns[i].set(position, row.array(), start, offsets.start(i + 1));
    }
  }

  boolean isMarkedDeleted(DatumInput in) {
    if (toDeleteMarker == null) {
      return false;
    }
    Bytes marker = toDeleteMarker.apply(usersColumns(in, new Bytes()));
    return marker.length() == 2 && marker.array()[marker.offset() + 1] != 0;
  }

  private Bytes usersColumns(DatumInput in, Bytes view) {
    for (int column = 0; column < metaValueBranches.length; column++) {
      skipMeta(in, column);
    }
    return view.set(in.array(), in.position(), in.remaining());
  }

  private boolean readMeta(DatumInput in, int column, Bytes view) {
    if (isNull(in, column)) {
      view.set(in.array(), 0, 0);
      return false;
    }
    in.readBytes(view);
    return true;
  }

  private void skipMeta(DatumInput in, int column) {
    if (!isNull(in, column)) {
      in.skip(in.readInt());
    }
  }

  private boolean isNull(DatumInput in, int column) {
    int branch = metaValueBranches[column];
    return branch != NOT_A_UNION && Skipper.readBranch(in, 2) != branch;
  }

  private static int valueBranch(Schema.Field meta) {
    Schema type = meta.schema();
    boolean simple = !type.isUnion() || (type.isNullable() && type.getTypes().size() == 2);
    if (!simple || Schemas.valueType(type).getType() != Schema.Type.STRING) {
      throw new MalformedDataException("the column " + meta.name() + " is not a string");
    }
    return type.isUnion() ? Schemas.valueBranch(type) : NOT_A_UNION;
  }

  private static @Nullable Projection deleteMarker(Schema columns) {
    Schema.Field marker = columns.getField(DELETE_MARKER);
    if (marker == null || Schemas.valueType(marker.schema()).getType() != Schema.Type.BOOLEAN) {
      return null;
    }
    return new Projection(
        columns,
        SchemaBuilder.record("marker").fields().optionalBoolean(DELETE_MARKER).endRecord());
  }
}
