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
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What a run has found out about its input, from its own attempts and from earlier runs. The table
 * keeps the lasting part among its positions.
 */
final class Findings {
  private static final String INFERRED = "inferred-columns";
  private static final String DECIMAL_COMMAS = "decimal-commas";

  /** A column's property that says the same as {@link #INFERRED}. */
  private static final String INFERRED_TYPE = "lake.inferred";

  private record Shape(RowType type, ColumnFormats columnFormats) {}

  /** The columns whose types the input chose, and which later input may therefore widen. */
  private final Set<String> inferred = new TreeSet<>();

  private final Set<String> misfitColumns = new TreeSet<>();
  private final List<Shape> planned = new ArrayList<>();
  private List<Shape> failed = List.of();
  private MisfitException.@Nullable Kind misfit;
  private boolean decimalCommas;

  void recall(Map<String, String> positions) {
    String columns = positions.get(INFERRED);
    if (columns != null) {
      Stream.of(columns.split(",")).map(Schemas::nameOf).forEach(inferred::add);
    }
    decimalCommas |= positions.containsKey(DECIMAL_COMMAS);
  }

  /**
   * Marks the columns from a position on as inferred. A running job adds them ahead of any commit
   * of positions, which a failure might then prevent.
   */
  static Schema markInferred(Schema row, int first) {
    Schema marked = Schemas.withFields(row, row.getFields());
    marked.getFields().stream().skip(first).forEach(column -> column.addProp(INFERRED_TYPE, true));
    return marked;
  }

  static List<String> markedInferred(Schema row) {
    return row.getFields().stream()
        .filter(column -> column.getObjectProp(INFERRED_TYPE) != null)
        .map(Schemas::nameOf)
        .toList();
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

  void failedAt(MisfitException failure) {
    misfit = failure.kind;
    misfitColumns.add(Schemas.essenceOf(failure.column));
    failed = List.copyOf(planned);
    planned.clear();
  }

  /** Whether an attempt has failed at this column, which the input therefore has. */
  boolean hasMisfitIn(String column) {
    return misfitColumns.contains(Schemas.essenceOf(column));
  }

  /** For an attempt whose plans were not to blame. */
  void dropPlans() {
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
