package io.lake.flink.internal.lookup;

import io.lake.LakeException;
import io.lake.table.internal.datum.Schemas;
import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.storage.TableLocation;
import io.lake.table.internal.util.Text;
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

  TableSnapshot snapshot(Storage storage) throws IOException {
    TableSnapshot latest = TableSnapshot.latest(storage);
    if (!latest.definition().keyFields().equals(table.keyFields())) {
      throw new LakeException(
          "Table "
              + Text.quote(location.path())
              + " has been replaced by one with another key. Run the query again.");
    }
    return latest;
  }
}
