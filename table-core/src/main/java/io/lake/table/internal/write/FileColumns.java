package io.lake.table.internal.write;

import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.key.Defaults;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.util.function.UnaryOperator;

/** The columns of the files that a writer stages: the table's, and those of a pending change. */
final class FileColumns {
  final TableDefinition table;
  final ParquetBlocks parquet;
  private final UnaryOperator<Bytes> expand;

  FileColumns(TableDefinition visible) {
    table = visible.withSchema(ColumnHistory.forFiles(visible.schema()));
    parquet = new ParquetBlocks(table);
    expand = Defaults.upgrade(visible.schema(), table.schema());
  }

  /** Valid until the next call. */
  Bytes rowOf(Change upsert) {
    return expand.apply(upsert.row());
  }
}
