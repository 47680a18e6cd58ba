package io.lake.table.internal.scan;

import io.lake.LakeException;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Filters partition paths by their parsed column values. */
final class PartitionFilter {
  private final TableDefinition table;
  private final PartitionPaths paths;
  private final Predicate<Map<String, @Nullable Object>> test;

  private PartitionFilter(TableDefinition table, Predicate<Map<String, @Nullable Object>> test) {
    this.table = table;
    this.paths = new PartitionPaths(table);
    this.test = test;
  }

  /**
   * Makes the test.
   *
   * @param plainPaths whether paths spell out column values, with no custom formatting
   * @param unclear decides on a path that does not tell its values
   */
  static Predicate<String> of(
      TableDefinition table,
      boolean plainPaths,
      Predicate<Map<String, @Nullable Object>> test,
      Predicate<String> unclear) {
    if (!plainPaths) {
      return unclear;
    }
    PartitionFilter filter;
    try {
      filter = new PartitionFilter(table, test);
    } catch (LakeException columnsHaveNoPlainText) {
      return unclear;
    }
    Map<String, Boolean> answers = new HashMap<>();
    return path -> answers.computeIfAbsent(path, unseen -> filter.mayMatch(unseen, unclear));
  }

  private boolean mayMatch(String path, Predicate<String> unclear) {
    List<byte @Nullable []> encoded;
    try {
      encoded = paths.parse(path);
    } catch (MalformedDataException e) {
      return unclear.test(path);
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (int i = 0; i < encoded.size(); i++) {
      Schema.Field column = Schemas.column(table.schema(), table.partitionFields().get(i));
      byte[] value = encoded.get(i);
      if (value == null && !Schemas.isNullable(column.schema())) {
        return unclear.test(path);
      }
      Schema type = Schemas.valueType(column.schema());
      values.put(
          column.name(),
          value == null ? null : JavaValues.read(type, new DatumInput().reset(Bytes.of(value))));
    }
    return test.test(values);
  }
}
