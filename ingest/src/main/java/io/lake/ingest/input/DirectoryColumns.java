package io.lake.ingest.input;

import io.lake.ingest.schema.ColumnNames;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Puts the columns of Hive-style directories, which their files leave out, before a file's own. A
 * column that the file has too keeps the file's value.
 */
final class DirectoryColumns implements Records {
  private final Records file;
  private final List<String> columns = new ArrayList<>();
  private final List<@Nullable String> constants = new ArrayList<>();

  /** For each of {@link #columns}, its index in the file, or -1. */
  private final List<Integer> origins = new ArrayList<>();

  private int fileColumns;

  private DirectoryColumns(Records file, Map<String, @Nullable String> directories) {
    this.file = file;
    directories.forEach(
        (name, value) -> {
          columns.add(name);
          constants.add(value);
          origins.add(-1);
        });
    addFileColumns();
  }

  static Records addTo(Records file, Map<String, @Nullable String> directories) {
    return directories.isEmpty() ? file : new DirectoryColumns(file, directories);
  }

  private void addFileColumns() {
    for (; fileColumns < file.columns().size(); fileColumns++) {
      String name = file.columns().get(fileColumns);
      int place = ColumnNames.find(columns.subList(0, constants.size()), name);
      if (place >= 0 && origins.get(place) < 0) {
        origins.set(place, fileColumns);
      } else {
        columns.add(name);
        origins.add(fileColumns);
      }
    }
  }

  private boolean isInFile(int column) {
    return origins.get(column) >= 0 && file.has(origins.get(column));
  }

  @Override
  public boolean next() throws IOException {
    boolean found = file.next();
    addFileColumns();
    return found;
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public @Nullable Object value(int column) {
    if (isInFile(column)) {
      return file.value(origins.get(column));
    }
    return column < constants.size() ? constants.get(column) : null;
  }

  @Override
  public boolean has(int column) {
    return column < constants.size() || isInFile(column);
  }

  @Override
  public boolean isUntyped(int column) {
    return !isInFile(column) || file.isUntyped(origins.get(column));
  }

  @Override
  public Half half() {
    return file.half();
  }

  @Override
  public @Nullable Event event() {
    return file.event();
  }

  @Override
  public boolean hasOpenColumns() {
    return file.hasOpenColumns();
  }

  @Override
  public Optional<Schema> schema() {
    return file.schema();
  }

  @Override
  public List<String> remarks() {
    return file.remarks();
  }

  @Override
  public boolean isSeparatedBy(char separator) {
    return file.isSeparatedBy(separator);
  }

  @Override
  public @Nullable LogicalType type(int column) {
    return isInFile(column) ? file.type(origins.get(column)) : null;
  }

  @Override
  public String position() {
    return file.position();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
