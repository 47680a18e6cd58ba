package io.lake.flink.internal.lookup;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.Serializable;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a lookup join reads.
 *
 * @param type the columns to return, by name
 */
record LookupSettings(TableLocation location, TableDefinition table, RowType type)
    implements Serializable {
  Schema readSchema() {
    return Schemas.project(table.schema(), type.getFieldNames());
  }

  SplitPlanner snapshot(Storage storage) throws IOException {
    SplitPlanner latest = SplitPlanner.latest(storage);
    if (!latest.definition().keyFields().equals(table.keyFields())) {
      throw new LakeException(
          "Table "
              + Text.quote(location.path())
              + " has been replaced by one with another key. Run the query again.");
    }
    return latest;
  }
}
