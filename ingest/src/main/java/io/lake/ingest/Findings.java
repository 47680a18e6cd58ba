package io.lake.ingest;

import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.TextFormats;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What a run has found out about its input, from its own attempts and from earlier runs. The table
 * keeps the lasting part among its positions.
 */
final class Findings {
  private static final String INFERRED = "inferred-columns";
  private static final String DECIMAL_COMMAS = "decimal-commas";

  private record Shape(RowType type, ColumnFormats columnFormats) {}

  /** The columns whose types the input chose, and which later input may therefore widen. */
  private final Set<String> inferred = new TreeSet<>();

  private final List<Shape> planned = new ArrayList<>();
  private List<Shape> failed = List.of();
  private MisfitException.@Nullable Kind misfit;
  private boolean decimalCommas;

  void recall(Map<String, String> positions) {
    positions.forEach(
        (name, columns) -> {
          if (name.startsWith(INFERRED)) {
            Stream.of(columns.split(",")).map(Schemas::nameOf).forEach(inferred::add);
          }
        });
    decimalCommas |= positions.containsKey(DECIMAL_COMMAS);
  }

  Map<String, String> toPositions() {
    Map<String, String> positions = new HashMap<>();
    if (!inferred.isEmpty()) {
      positions.put(
          INFERRED, inferred.stream().map(Schemas::storedName).collect(Collectors.joining(",")));
    }
    if (decimalCommas) {
      positions.put(DECIMAL_COMMAS, "true");
    }
    return positions;
  }

  /** For a column that a running task adds. It has a name of its own, as others may add theirs. */
  static Map<String, String> positionOfInferred(String column) {
    return Map.of(INFERRED + ":" + Schemas.storedName(column), Schemas.storedName(column));
  }

  void addInferred(List<String> columns) {
    inferred.addAll(columns);
  }

  boolean isInferred(String column) {
    return inferred.contains(column);
  }

  TextFormats applyTo(TextFormats given) {
    return decimalCommas ? given.withDoubt() : given;
  }

  /** Whether an attempt has failed, so that it pays to read all of the input before the next. */
  boolean hasMisfit() {
    return misfit != null;
  }

  void failedAt(MisfitException.Kind kind) {
    misfit = kind;
    failed = List.copyOf(planned);
    planned.clear();
  }

  /** Notes a plan, and returns the misfits that it is no use to plan again for. */
  Set<MisfitException.Kind> plan(RowType type, ColumnFormats columnFormats) {
    Shape shape = new Shape(type, columnFormats);
    planned.add(shape);
    decimalCommas |= columnFormats.hasDecimalCommas();
    return misfit != null && failed.contains(shape)
        ? EnumSet.of(MisfitException.Kind.VALUE, misfit)
        : Set.of();
  }
}
