package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.table.spi.write.Change;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;

/**
 * The schemas that a session's encoders have gone over to, by {@link Change#schemaNumber}. For the
 * JobManager's main thread.
 */
final class SchemaNumbers {
  private final List<Schema> schemas = new ArrayList<>();

  int numberOf(Schema rows) {
    if (!schemas.contains(rows)) {
      if (schemas.size() == Change.MOST_SCHEMAS) {
        throw new LakeException(
            "The job has changed its columns " + schemas.size() + " times. Start it again.");
      }
      schemas.add(rows);
    }
    return schemas.indexOf(rows) + 1;
  }

  Schema get(int number) {
    return schemas.get(number - 1);
  }
}
