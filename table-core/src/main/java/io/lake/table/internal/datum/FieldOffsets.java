package io.lake.table.internal.datum;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import org.apache.avro.Schema;

/** Finds where the leading fields of a record start and end. */
public final class FieldOffsets {
  private final Skipper[] fields;
  private final int[] offsets;

  /** Looks at the first {@code count} fields of the record. */
  public FieldOffsets(Schema record, int count) {
    fields =
        record.getFields().stream()
            .limit(count)
            .map(field -> Skipper.of(field.schema()))
            .toArray(Skipper[]::new);
    offsets = new int[count + 1];
  }

  /** Steps over those fields. */
  public void locate(DatumInput in) {
    for (int i = 0; i < fields.length; i++) {
      offsets[i] = in.position();
      fields[i].skip(in);
    }
    offsets[fields.length] = in.position();
  }

  /** The same for a datum that has no bytes for the fields whose bits are set, lowest bit first. */
  public void locate(DatumInput in, Bytes omitted) {
    for (int i = 0; i < fields.length; i++) {
      offsets[i] = in.position();
      if (i >> 3 >= omitted.length()
          || (omitted.array()[omitted.offset() + (i >> 3)] >> (i & 7) & 1) == 0) {
        fields[i].skip(in);
      }
    }
    offsets[fields.length] = in.position();
  }

  /** The index in the input's array where a field starts, and so where the one before it ends. */
  public int start(int field) {
    return offsets[field];
  }

  /** Where a field's value starts, behind any union branch; -1 if it is null. */
  public int valueStart(Schema.Field field, byte[] array) {
    int start = offsets[field.pos()];
    if (!field.schema().isUnion()) {
      return start;
    }
    return array[start] >> 1 == Schemas.valueBranch(field.schema()) ? start + 1 : -1;
  }
}
