package io.lake.ingest.input;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * The columns that tell one row of the table from another.
 *
 * @param scope the partition columns, if a key is unique only within its partition
 */
public record Identity(List<String> key, List<String> scope) implements Serializable {
  public List<String> columns() {
    return Stream.concat(key.stream(), scope.stream()).toList();
  }
}
