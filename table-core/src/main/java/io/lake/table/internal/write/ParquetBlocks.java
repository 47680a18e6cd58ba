package io.lake.table.internal.write;

import io.lake.table.internal.basefile.MetaColumns;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.log.LogFormat;
import io.lake.table.internal.parquet.ColumnStore;
import io.lake.table.internal.parquet.ParquetLayout;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * Encodes the rows of a table's logs as the content of Parquet blocks. A block of new keys is
 * sorted and encoded as a base file is, so that compaction can copy it. Any other is spared that
 * work. Immutable.
 */
final class ParquetBlocks {
  // Each column has its entry in the footer to pay for, which takes this many bytes of rows.
  private static final long FEWEST_BYTES_PER_COLUMN = 2 << 10;

  /** Encoding holds several copies of a row, which a few huge rows are spared. */
  private static final int LARGEST_MEAN_ROW = 1 << 20;

  /**
   * With more updates than one for so many inserts, compaction will hardly find a block untouched.
   */
  private static final int INSERTS_PER_UPDATE = 100;

  private final Schema schema;
  private final String schemaText;
  private final List<String> sortColumns;

  /** The columns of a record of a {@link LogBuffer}. */
  private final Schema buffered;

  ParquetBlocks(TableDefinition table) {
    schema = Schemas.withMetaColumns(table.schema());
    schemaText = schema.toString();
    sortColumns = table.sortColumns();
    buffered =
        Schemas.without(
            schema, List.of(Schemas.COMMIT_TIME, Schemas.PARTITION_PATH, Schemas.FILE_NAME));
  }

  /** The schema of the stored rows, meta columns included. */
  String schemaText() {
    return schemaText;
  }

  boolean suits(LatestChanges changes) {
    return changes.meanRowBytes() * changes.rows().length
            >= FEWEST_BYTES_PER_COLUMN * schema.getFields().size()
        && changes.meanRowBytes() <= LARGEST_MEAN_ROW;
  }

  /** Takes the commit time and the partition path as data of their columns. */
  ChunkedBuffer encode(LatestChanges changes, byte[] commitTime, byte[] partition)
      throws IOException {
    ParquetLayout layout =
        new ParquetLayout(
            schema,
            Map.of(
                Schemas.COMMIT_TIME, commitTime,
                Schemas.PARTITION_PATH, partition,
                Schemas.FILE_NAME, MetaColumns.datum("")),
            MetaColumns.indexed(sortColumns),
            changes.updates() * INSERTS_PER_UPDATE <= changes.inserts());
    int[] rows = layout.lasting() ? sorted(changes) : changes.rows();
    ChunkedBuffer content = new ChunkedBuffer(new ChunkPool());
    try (ParquetWriter writer = new ParquetWriter(content, layout)) {
      changes.inBatches(rows, datum -> datum, writer::write);
      Map<String, String> footer = new HashMap<>(MetaColumns.CALENDAR);
      footer.put(LogFormat.DISTINCT_KEYS, "1");
      writer.finish(footer);
    }
    return content;
  }

  private int[] sorted(LatestChanges changes) throws IOException {
    int[] rows = changes.rows();
    if (sortColumns.isEmpty()) {
      return rows;
    }
    Schema keySchema = Schemas.project(buffered, sortColumns);
    Projection toKey = new Projection(buffered, keySchema);
    ColumnStore keys = new ColumnStore(keySchema);
    changes.inBatches(rows, toKey::apply, keys::add);
    ColumnStore.Sorted order = keys.sort(sortColumns);
    int[] ranked = new int[rows.length];
    Arrays.setAll(ranked, rank -> rows[order.rowAt(rank)]);
    return ranked;
  }
}
