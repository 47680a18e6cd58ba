package io.lake.table.internal.log;

import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.datum.Skipper;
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
  private final Schema columns;
  private final int[] metaValueBranches = new int[Schemas.META_COLUMNS.size()];
  private final Projection toRow;
  private final @Nullable Projection toDeleteMarker;
  private @Nullable Projection toOrdering;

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
    columns = Schemas.withoutMetaColumns(schema);
    toRow = new Projection(columns, readSchema);
    toDeleteMarker = deleteMarker(columns);
  }

  /** The block's schema, with the meta columns. */
  Schema schema() {
    return schema;
  }

  /** Points the views at a record's parts. The commit time is empty if the record has none. */
  void split(DatumInput in, Bytes commitTime, Bytes key, Bytes stored) {
    readMeta(in, 0, commitTime);
    readKeyAfterTime(in, key);
    skipMeta(in, 3);
    skipMeta(in, 4);
    stored.set(in.array(), in.position(), in.remaining());
  }

  void readKey(DatumInput in, Bytes key) {
    skipMeta(in, 0);
    readKeyAfterTime(in, key);
  }

  Bytes readSequenceNumber(DatumInput in, Bytes view) {
    skipMeta(in, 0);
    readMeta(in, 1, view);
    return view;
  }

  Bytes row(Bytes stored) {
    return toRow.apply(stored);
  }

  Bytes ordering(Bytes stored, Schema orderingColumn) {
    if (toOrdering == null) {
      toOrdering = new Projection(columns, orderingColumn);
    }
    return toOrdering.apply(stored);
  }

  boolean isMarkedDeleted(Bytes stored) {
    if (toDeleteMarker == null) {
      return false;
    }
    Bytes marker = toDeleteMarker.apply(stored);
    return marker.length() == 2 && marker.array()[marker.offset() + 1] != 0;
  }

  private void readKeyAfterTime(DatumInput in, Bytes key) {
    skipMeta(in, 1);
    if (!readMeta(in, 2, key)) {
      throw new MalformedDataException("a row has no record key");
    }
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
