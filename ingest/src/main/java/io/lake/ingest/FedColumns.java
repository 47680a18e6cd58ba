package io.lake.ingest;

import io.lake.ingest.input.SourceFormat;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.values.Values;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table that one source feeds, kept among the table's positions. A running job
 * leaves alone any column that others add. With this record a later run does the same, where it
 * would otherwise store null.
 */
final class FedColumns {
  private static final String PLANNED = "fed-columns:";
  private static final String TAKEN = "taken-column:";

  private final IngestRequest request;
  private final @Nullable Schema table;
  private final Map<String, String> positions;

  FedColumns(IngestRequest request, @Nullable Schema table, Map<String, String> positions) {
    this.request = request;
    this.table = table;
    this.positions = positions;
  }

  /** The position that says which running job has last taken a column for this source. */
  static String takerOf(String column, @Nullable Schema table, SourceRequest source) {
    return TAKEN + labelOf(column, table) + ":" + source.name();
  }

  /** Tells a column from an earlier one of the same name, which was dropped or renamed. */
  private static String labelOf(String column, @Nullable Schema table) {
    String name = Schemas.storedName(column);
    Schema.Field field = table == null ? null : Schemas.find(table, column);
    return field == null || Values.idOf(field).equals(field.name())
        ? name
        : name + "=" + Values.idOf(field);
  }

  /** Those of the table's columns that the source is not known to have. */
  List<String> others(List<String> columns) {
    // A source starts with every column, but nobody is asked about one that a topic's events lack.
    boolean startsEmpty = isTopicOfEvents() && !request.optional().contains("*");
    if (!leavesOthersAlone() || !(startsEmpty || positions.containsKey(name()))) {
      return List.of();
    }
    Set<String> planned = planned();
    return columns.stream()
        .filter(column -> !planned.contains(labelOf(column, table)))
        .filter(column -> !positions.containsKey(takerOf(column, table, request.source())))
        .toList();
  }

  /** The positions that change with a run that writes these columns. */
  Map<String, String> including(Collection<String> columns) {
    // Any other run plans with all of the table's columns, and writes them unless it is partial.
    if (!leavesOthersAlone() && (request.partial() || !positions.containsKey(name()))) {
      return Map.of();
    }
    Set<String> all = planned();
    columns.forEach(column -> all.add(labelOf(column, table)));
    String record = String.join(",", all);
    return record.equals(positions.get(name())) ? Map.of() : Map.of(name(), record);
  }

  private boolean leavesOthersAlone() {
    return !request.key().isEmpty()
        && request.transform() == null
        && request.schema() == null
        && (request.source().isContinuous() || isTopicOfEvents());
  }

  private boolean isTopicOfEvents() {
    return request.source().isTopic() && request.source().format() == SourceFormat.DEBEZIUM_JSON;
  }

  private Set<String> planned() {
    return Stream.ofNullable(positions.get(name()))
        .flatMap(names -> Stream.of(names.split(",")))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private String name() {
    return PLANNED + request.source().name();
  }
}
