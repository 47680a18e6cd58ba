package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.Converter;
import io.lake.table.spi.common.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Matches an input's columns to the table's. No column on either side is passed over unasked. */
final class ColumnMatcher {
  /** One of the table's columns, or the delete field if the table lacks it. */
  static final class Target {
    final int index;
    final String name;
    final boolean stored;
    final LogicalType type;
    final Converter converter;
    final boolean marksDeletes;
    final boolean mayBeOmitted;
    final boolean inferredNumber;

    /** Whether a delete may need it to find its row. A query may need any column. */
    final boolean identifies;

    private Target(IngestPlan plan, int index, String name) {
      this.index = index;
      this.name = name;
      stored = index < plan.type().getFieldCount();
      type = stored ? plan.type().getTypeAt(index) : new BooleanType();
      converter = Converter.to(type, plan.columnFormats().ofColumn(name));
      marksDeletes = name.equals(plan.deleteField());
      mayBeOmitted = plan.filled().contains(name);
      inferredNumber =
          type.is(LogicalTypeFamily.NUMERIC) && plan.allowed().inferred().contains(name);
      identifies =
          plan.key().isEmpty() || ColumnNames.find(plan.input().identity().columns(), name) >= 0;
    }
  }

  final IngestPlan plan;
  final Target[] targets;
  final int[] keySlots;
  final int[] partitionSlots;

  /** The columns in which an upsert must have a value. */
  final int[] requiredSlots;

  /** Whether any column is a {@code ROW}. */
  final boolean nested;

  private final List<String> names;
  private final Records records;

  /** The target of each input column so far; null for one that is ignored. */
  private @Nullable Target[] matched = new Target[0];

  /** The input columns that have no target, and need none while they are null. */
  private final BitSet valueless = new BitSet();

  ColumnMatcher(Records records, IngestPlan plan) {
    this.records = records;
    this.plan = plan;
    names = new ArrayList<>(plan.type().getFieldNames());
    if (plan.deleteField() != null && !names.contains(plan.deleteField())) {
      names.add(plan.deleteField());
    }
    targets = new Target[names.size()];
    Arrays.setAll(targets, index -> new Target(plan, index, names.get(index)));
    nested = plan.type().getChildren().stream().anyMatch(RowType.class::isInstance);
    keySlots = plan.key().stream().mapToInt(plan.type()::getFieldIndex).toArray();
    partitionSlots = plan.partitions().stream().mapToInt(plan.type()::getFieldIndex).toArray();
    requiredSlots =
        Arrays.stream(targets)
            .filter(target -> !target.type.isNullable() || target.name.equals(plan.ordering()))
            .mapToInt(target -> target.index)
            .toArray();
    matchNewColumns();
  }

  int inputColumns() {
    return matched.length;
  }

  /** Null if the input column is ignored, or the current record does not have it. */
  @Nullable Target targetOf(int column) {
    Target target = matched[column];
    return target != null && records.has(column) ? target : null;
  }

  /** Whether the input has the column, in this record or another. */
  boolean isInInput(Target target) {
    return Arrays.asList(matched).contains(target);
  }

  void matchNewColumns() {
    if (matched.length < records.columns().size()) {
      matchFrom(matched.length);
    }
    for (int column = valueless.nextSetBit(0);
        column >= 0;
        column = valueless.nextSetBit(column + 1)) {
      if (records.has(column) && records.value(column) != null) {
        throw refusalOfNew(records.columns().get(column));
      }
    }
  }

  private void matchFrom(int first) {
    matched = Arrays.copyOf(matched, records.columns().size());
    for (int column = first; column < matched.length; column++) {
      String name = records.columns().get(column);
      if (ColumnNames.find(plan.input().ignored(), name) >= 0) {
        continue;
      }
      int index = ColumnNames.find(names, name);
      if (index >= 0) {
        matched[column] = targets[index];
      } else if (records.hasOpenColumns()
          && ColumnNames.find(plan.allowed().valueless(), name) >= 0) {
        valueless.set(column);
      } else {
        throw refusalOfNew(name);
      }
    }
  }

  private LakeException refusalOfNew(String name) {
    String problem = place(name) + "the table has no such column.";
    return plan.allowed().allowsColumn(!Advice.formerNames(plan, present()).isEmpty())
        ? new MisfitException(MisfitException.Kind.COLUMN, name, problem)
        : new LakeException(problem + Advice.onNewColumn(plan, name, present()));
  }

  /** The input's columns that the current record has, or all before the first. */
  private List<String> present() {
    return IntStream.range(0, records.columns().size())
        .filter(column -> !records.hasOpenColumns() || records.has(column))
        .mapToObj(records.columns()::get)
        .toList();
  }

  /** Refuses an input that has not had all the columns that it needs. */
  void requireAllColumns(RecordSource origin) {
    List<String> missing = new ArrayList<>(names);
    Arrays.stream(matched).filter(Objects::nonNull).forEach(target -> missing.remove(target.name));
    missing.removeAll(plan.optional());
    String mark = plan.deleteField();
    // Taking a misspelled delete field for an absent one would turn deletes into rows.
    if (mark != null && missing.remove(mark) && plan.type().getFieldIndex(mark) < 0) {
      throw new LakeException(
          "--delete-field names %s, which is a column of neither the table nor %s."
              .formatted(Text.quote(mark), origin));
    }
    // A record that names its own columns is judged by itself.
    if (!missing.isEmpty()
        && !plan.partial()
        && (plan.input().readsChangeEvents() || !records.hasOpenColumns())) {
      throw new LakeException(
          origin
              + " lacks the table's "
              + (missing.size() == 1 ? "column " : "columns ")
              + ColumnNames.describe(missing)
              + "."
              + Advice.onMissingColumns(plan, missing));
    }
  }

  /** The start of a message about a column of the current record. */
  String place(String column) {
    return records.position() + ", column " + Text.quote(column) + ": ";
  }
}
