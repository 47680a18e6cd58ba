package io.lake.ingest.input;

import io.lake.LakeException;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Records that come as maps from column to value. */
public abstract class MapRecords implements Records {
  private final @Nullable Schema schema;
  private final List<String> columns = new ArrayList<>();
  private final Set<String> known = new HashSet<>();
  private Map<String, ? extends @Nullable Object> current = Map.of();

  /** The current record's part in an update, which {@link #read} may set. */
  protected Half half = Half.NONE;

  /**
   * Starts with the schema's columns.
   *
   * @param schema null if each record names its own columns
   */
  protected MapRecords(@Nullable Schema schema) {
    this.schema = schema;
    if (schema != null) {
      addColumns(Schemas.columnNames(schema));
    }
  }

  /** The next record; null at the end. */
  protected abstract @Nullable Map<String, ? extends @Nullable Object> read() throws IOException;

  protected final void addColumns(Collection<String> names) {
    for (String name : names) {
      if (known.add(name)) {
        columns.add(name);
      }
    }
    if (columns.size() > JsonRecords.MAX_COLUMNS) {
      throw new LakeException(
          position()
              + ": the records have more than the limit of "
              + JsonRecords.MAX_COLUMNS
              + " columns.");
    }
  }

  @Override
  public final boolean next() throws IOException {
    Map<String, ? extends @Nullable Object> record = read();
    if (record == null) {
      return false;
    }
    current = record;
    addColumns(record.keySet());
    return true;
  }

  @Override
  public final List<String> columns() {
    return columns;
  }

  @Override
  public final @Nullable Object value(int column) {
    return current.get(columns.get(column));
  }

  @Override
  public final boolean has(int column) {
    return current.containsKey(columns.get(column));
  }

  @Override
  public final Half half() {
    return half;
  }

  @Override
  public final boolean hasOpenColumns() {
    return schema == null;
  }

  @Override
  public final Optional<Schema> schema() {
    return Optional.ofNullable(schema);
  }

  @Override
  public void close() throws IOException {}
}
