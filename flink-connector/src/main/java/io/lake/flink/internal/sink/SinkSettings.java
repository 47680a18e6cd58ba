package io.lake.flink.internal.sink;

import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.Serializable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The complete configuration of a sink.
 *
 * @param parallelism null for the job's default
 * @param uidPrefix null to derive the operators' ids from the table's path
 */
public record SinkSettings(
    TableLocation location,
    TableDefinition definition,
    @Nullable String deleteField,
    SinkTuning tuning,
    @Nullable Integer parallelism,
    @Nullable String uidPrefix,
    Intent intent)
    implements Serializable {
  /** The uid of one of the sink's operators, by which a savepoint finds its state. */
  public String uid(String role) {
    return Objects.requireNonNullElse(uidPrefix, uidPrefixOf(location)) + ":" + role;
  }

  static String uidPrefixOf(TableLocation table) {
    return "lake:" + table.path();
  }

  SinkSettings withUidPrefix(String prefix) {
    return new SinkSettings(location, definition, deleteField, tuning, parallelism, prefix, intent);
  }

  public SinkSettings withDefinition(TableDefinition other) {
    return new SinkSettings(location, other, deleteField, tuning, parallelism, uidPrefix, intent);
  }

  public SinkSettings withoutDeleteField() {
    return new SinkSettings(location, definition, null, tuning, parallelism, uidPrefix, intent);
  }

  /** The same, with one more option for the table to remember. */
  public SinkSettings remembering(String key, String value) {
    return new SinkSettings(
        location,
        definition,
        deleteField,
        tuning.remembering(key, value),
        parallelism,
        uidPrefix,
        intent);
  }

  public SinkSettings withIntent(Intent other) {
    return new SinkSettings(
        location, definition, deleteField, tuning, parallelism, uidPrefix, other);
  }
}
