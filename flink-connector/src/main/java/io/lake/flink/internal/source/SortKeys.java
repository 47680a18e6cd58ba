package io.lake.flink.internal.source;

import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.datum.DatumInput;
import io.lake.table.internal.datum.DatumOutput;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.datum.Schemas;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.scan.SplitReader;
import java.util.List;
import org.apache.avro.Schema;

/** Makes bytes that sort a split's rows by some columns, or with none by their commit time. */
final class SortKeys {
  private final Projection fromRow;
  private final Projection fromDelete;
  private final List<Schema.Field> columns;
  private final List<OrderingCodec> codecs;
  private final DatumInput in = new DatumInput();
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();

  SortKeys(Schema readSchema, List<String> names) {
    Schema nullable = SplitReader.deleteSchema(Schemas.project(readSchema, names));
    fromRow = new Projection(readSchema, nullable);
    fromDelete = new Projection(SplitReader.deleteSchema(readSchema), nullable);
    columns = nullable.getFields();
    codecs = columns.stream().map(OrderingCodec::new).toList();
  }

  /** For the reader's current row; valid until the next call. */
  Bytes of(SplitReader reader) {
    out.clear();
    if (reader.isFormer()) {
      // It has to precede its key's change, whatever their times.
      return out.view(view);
    }
    if (columns.isEmpty()) {
      return reader.commitTime();
    }
    in.reset((reader.isDelete() ? fromDelete : fromRow).apply(reader.row()));
    for (Schema.Field column : columns) {
      boolean present = in.readLong() == Schemas.valueBranch(column.schema());
      out.writeByte(present ? 1 : 0);
      if (present) {
        codecs.get(column.pos()).encode(in, out);
      }
    }
    return out.view(view);
  }
}
