package io.lake.qa.bench.micro;

import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.RowEncoder;
import io.lake.qa.bench.rows.Rows;
import io.lake.qa.bench.rows.Shape;
import io.lake.qa.bench.rows.Workload;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** A workload's rows as the sink encodes them. */
final class Changes {
  final Rows rows;
  final TableDefinition table;
  private final RowEncoder values;
  private final ChangeEncoder changes;

  Changes(Shape shape, long keys) {
    Workload workload = new Workload(shape, keys, keys, 8, 1);
    rows = new Rows(workload);
    table =
        TableDefinition.of(
            "t",
            AvroSchemas.of("t", rows.type()),
            workload.primaryKey(),
            List.of("region"),
            "version");
    values = new RowEncoder(rows.type(), table.schema());
    changes = new ChangeEncoder(table);
  }

  /** Valid until the next call. */
  Bytes encode(RowData row) {
    return changes.upsert(values.encode(row), values.offsets());
  }

  /** The numbered row's change, to keep. */
  Change get(long n) {
    return new Change().wrap(Bytes.of(encode(rows.get(n)).copy()));
  }
}
