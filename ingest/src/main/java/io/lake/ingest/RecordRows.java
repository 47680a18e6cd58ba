package io.lake.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.ingest.ColumnMatcher.Target;
import io.lake.ingest.input.BadRecordException;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.BadValueException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.NumberText;
import io.lake.ingest.schema.TextFormats;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.write.Change;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Records as the table's rows. Those that cannot be rows fail the run or are set aside. */
final class RecordRows implements Closeable {
  private static final StringData EMPTY = StringData.fromString("");

  /** A row that waits for the rest of its event, which may need a later plan than its own. */
  private record Ready(RowData row, IngestPlan plan) {}

  private final RecordSource origin;
  private final Records records;
  private final CurrentPlan current;
  private final Threads.IoSupplier<List<? extends RecordSource>> samples;
  private IngestPlan plan;
  private ColumnMatcher columns;

  /** The columns that the current record has. */
  private final BitSet givenInRow = new BitSet();

  /** The columns that the current record leaves out, and which the user has not declared null. */
  private final List<String> omitted = new ArrayList<>();

  /** The columns that the current record leaves as they are stored. */
  private final BitSet kept = new BitSet();

  private final Deque<Ready> ready = new ArrayDeque<>();
  private Records.@Nullable Event event;
  private boolean omitsColumns;
  private boolean sawUpsert;

  private RecordRows(
      RecordSource origin,
      Records records,
      CurrentPlan current,
      Threads.IoSupplier<List<? extends RecordSource>> samples)
      throws IOException {
    this.origin = origin;
    this.records = records;
    this.current = current;
    this.samples = samples;
    this.columns = match();
    this.plan = columns.plan;
  }

  static RecordRows open(RecordSource origin, CurrentPlan plan) throws IOException {
    return open(origin, plan, () -> List.of(origin));
  }

  /**
   * For an origin that cannot be read twice.
   *
   * @param samples gives the current record again, among others
   */
  static RecordRows open(
      RecordSource origin,
      CurrentPlan plan,
      Threads.IoSupplier<List<? extends RecordSource>> samples)
      throws IOException {
    Records records = origin.open(plan.get().input());
    try {
      return new RecordRows(origin, records, plan, samples);
    } catch (IOException | RuntimeException e) {
      records.close();
      throw e;
    }
  }

  /** Matches the columns that the records have had so far, under a plan that has room for them. */
  private ColumnMatcher match() throws IOException {
    while (true) {
      try {
        return new ColumnMatcher(records, current.get());
      } catch (MisfitException misfit) {
        current.adapt(samples, misfit);
      }
    }
  }

  /**
   * The next row, or a {@link BadRows carrier} if the plan says so; null at the end. An update's
   * old row comes as {@code UPDATE_BEFORE}.
   */
  @Nullable RowData next() throws IOException {
    if (!plan.input().setsBadRowsAside()) {
      RowData row = read();
      current.beforeRowOf(plan);
      return row;
    }
    if (ready.isEmpty()) {
      readEvent();
    }
    Ready next = ready.poll();
    if (next == null) {
      return null;
    }
    current.beforeRowOf(next.plan());
    return next.row();
  }

  /** Reads all rows of one event, since an update whose new row is set aside does not happen. */
  private void readEvent() throws IOException {
    byte[] oldKey = null;
    try {
      for (RowData row = read(); row != null; row = read()) {
        ready.add(new Ready(row, plan));
        if (records.half() == Records.Half.OLD_KEY) {
          String problem = "the row with the new key is set aside, so the old key stays.";
          oldKey = lineOf(refuse(plan.input().identity().key().get(0), problem));
        } else if (event == null || !event.hasMore()) {
          return;
        }
      }
    } catch (BadRecordException e) {
      if (!records.canSetAside()) {
        throw e;
      }
      omitsColumns = false;
      omitted.clear();
      ready.clear();
      if (oldKey != null) {
        ready.add(new Ready(BadRows.carry(plan.type(), oldKey), plan));
      }
      ready.add(new Ready(BadRows.carry(plan.type(), lineOf(e)), plan));
    }
  }

  /** The record as the input spells it, under the table's names. */
  private byte[] lineOf(BadRecordException reason) {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    boolean delete = false;
    reason.text().ifPresent(text -> members.put(BadRows.TEXT, text));
    for (int column = 0; reason.text().isEmpty() && column < columns.inputColumns(); column++) {
      Target target = columns.targetOf(column);
      if (target != null) {
        Object value = records.value(column);
        Boolean mark = target.marksDeletes ? deleteMark(target, value) : null;
        delete |= Boolean.TRUE.equals(mark);
        if (target.stored || mark == null) {
          members.put(target.name, value);
        }
      }
    }
    Records.Event known = reason.text().isEmpty() ? event : null;
    if (known != null && !delete) {
      // An event's line leaves out only what is to be kept.
      for (Target target : columns.targets) {
        if (target.stored && !isKept(target)) {
          members.putIfAbsent(target.name, null);
        }
      }
    }
    if (known != null && !known.unsent().isEmpty()) {
      members.put(BadRows.UNSENT, true);
    } else if (plan.partial()) {
      members.put(BadRows.PARTIAL, true);
    }
    members.put(BadRows.DELETE, delete);
    members.put(BadRows.REASON, reason.getMessage());
    byte[] line = ValueText.of(members).getBytes(UTF_8);
    return known == null || known.position() == null
        ? line
        : BadRows.positioned(line, known.position().encode());
  }

  /** Null if the value is no boolean. */
  private static @Nullable Boolean deleteMark(Target mark, @Nullable Object value) {
    try {
      return value != null && Boolean.TRUE.equals(mark.converter.convert(value));
    } catch (BadValueException e) {
      return null;
    }
  }

  private @Nullable GenericRowData read() throws IOException {
    omitsColumns = false;
    omitted.clear();
    event = null;
    while (records.next()) {
      GenericRowData row = rowThatFits();
      if (row != null) {
        return row;
      }
    }
    if (sawUpsert && records.isWhole()) {
      columns.requireAllColumns(origin);
    }
    return null;
  }

  private @Nullable GenericRowData rowThatFits() throws IOException {
    while (true) {
      try {
        return rowOfRecord();
      } catch (MisfitException misfit) {
        current.adapt(samples, misfit);
        columns = match();
        plan = columns.plan;
      }
    }
  }

  /** Null for an old row that no table can have. */
  private @Nullable GenericRowData rowOfRecord() {
    columns.matchNewColumns();
    int width = plan.type().getFieldCount();
    GenericRowData row = new GenericRowData(plan.makesCarriers() ? width + BadRows.CARRIED : width);
    givenInRow.clear();
    event = records.event();
    if (event != null && event.position() != null && plan.makesCarriers()) {
      row.setField(width + BadRows.LOG_POSITION, event.position().encode());
    }
    if (records.half() != Records.Half.OLD) {
      return fill(row);
    }
    return fillOld(row) ? row : null;
  }

  /** False if no table can have the row. A value that does not fit was never stored, so is null. */
  private boolean fillOld(GenericRowData row) {
    row.setRowKind(RowKind.UPDATE_BEFORE);
    for (int column = 0; column < columns.inputColumns(); column++) {
      Target target = columns.targetOf(column);
      if (target != null && target.stored) {
        row.setField(target.index, convertOrNull(column, target));
      }
    }
    return Arrays.stream(columns.requiredSlots).noneMatch(row::isNullAt)
        && Arrays.stream(columns.keySlots).noneMatch(row::isNullAt)
        && Arrays.stream(columns.partitionSlots).noneMatch(slot -> EMPTY.equals(row.getField(slot)))
        && !(columns.keySlots.length == 1 && EMPTY.equals(row.getField(columns.keySlots[0])));
  }

  private GenericRowData fill(GenericRowData row) {
    if (records.half() == Records.Half.NEW) {
      row.setRowKind(RowKind.UPDATE_AFTER);
    }
    // A change event's row is whole whichever columns it has, and has its delete mark first.
    boolean changeEvent = plan.input().readsChangeEvents();
    int lacking = columns.targets.length - (plan.deleteField() == null ? 0 : 1);
    for (int column = 0; column < columns.inputColumns(); column++) {
      Target target = columns.targetOf(column);
      if (target != null) {
        boolean needless = changeEvent && row.getRowKind() == RowKind.DELETE && !target.identifies;
        Object value = needless ? convertOrNull(column, target) : convert(column, target);
        if (target.stored) {
          row.setField(target.index, value);
        }
        if (!target.marksDeletes) {
          lacking--;
        } else if (Boolean.TRUE.equals(value)) {
          row.setRowKind(RowKind.DELETE);
        }
      }
    }
    kept.clear();
    requireValues(row, columns.keySlots);
    if (columns.keySlots.length == 1) {
      requireNotEmpty(row, columns.keySlots, "Hudi has no empty key.");
    }
    boolean upsert = row.getRowKind() != RowKind.DELETE;
    if (upsert) {
      if (!sawUpsert && !records.hasOpenColumns() && records.isWhole()) {
        columns.requireAllColumns(origin);
      }
      sawUpsert = true;
      keepStoredValues(row);
      requireValues(row, columns.requiredSlots);
      String why = "Hudi reads an empty partition value back as null. Write null or another value.";
      requireNotEmpty(row, columns.partitionSlots, why);
    } else if (changeEvent && plan.ordering() != null) {
      // The value is the deleted row's, or a stand-in such as 0 that would make the delete stale.
      row.setField(plan.type().getFieldIndex(plan.ordering()), null);
    }
    omitsColumns = upsert && records.hasOpenColumns() && lacking > kept.cardinality();
    if (upsert && !changeEvent && (lacking > 0 || columns.nested)) {
      noteOmissions(row);
    }
    return row;
  }

  private void keepStoredValues(GenericRowData row) {
    List<String> unsent = event == null ? List.of() : event.unsent();
    if (!plan.partial() && unsent.isEmpty()) {
      return;
    }
    Change.Part part = Change.Part.SETS;
    for (Target target : columns.targets) {
      if (target.stored && !givenInRow.get(target.index) && isKept(target)) {
        kept.set(target.index);
        part = isUnsent(target) ? Change.Part.UPDATES : part;
      }
    }
    if (!kept.isEmpty()) {
      BadRows.omit(row, new BadRows.Omissions(part, kept));
    }
  }

  /** Whether a column keeps its stored value if the current record leaves it out. */
  private boolean isKept(Target target) {
    // In a query's result, a column that is missing from just one row may stand for a null.
    return isUnsent(target)
        || (plan.partial()
            && !target.mayBeOmitted
            && !(plan.transformed() && columns.isInInput(target)));
  }

  private boolean isUnsent(Target target) {
    return event != null && ColumnNames.find(event.unsent(), target.name) >= 0;
  }

  /** The refusal goes to the key's writer, which alone knows if a stored value would be lost. */
  private void noteOmissions(GenericRowData row) {
    for (Target target : columns.targets) {
      if (!givenInRow.get(target.index)
          && !kept.get(target.index)
          && !target.mayBeOmitted
          && !target.marksDeletes) {
        omitted.add(target.name);
      }
    }
    for (int column = 0; columns.nested && column < columns.inputColumns(); column++) {
      Target target = columns.targetOf(column);
      if (target != null
          && !target.mayBeOmitted
          && omitsFields(records.value(column), target.type)) {
        omitted.add(target.name);
      }
    }
    if (omitted.isEmpty() || plan.key().isEmpty()) {
      return;
    }
    String names = ColumnNames.forFlag(omitted);
    String problem =
        records.position()
            + ": the record leaves out all or part of "
            + names
            + ", which may mean null or unchanged, and its key is stored. Send the whole row, or store null there with --fill-null "
            + names
            + ", or in any column with --fill-null '*'."
            + (plan.partial() ? "" : " To keep the stored values, give --partial.");
    BadRows.doubt(
        row,
        plan.input().setsBadRowsAside()
            ? lineOf(new BadRecordException(problem, null))
            : problem.getBytes(UTF_8));
  }

  private static boolean omitsFields(@Nullable Object value, LogicalType type) {
    if (!(type instanceof RowType row) || !(value instanceof Map<?, ?> members)) {
      return false;
    }
    boolean omits = members.size() < row.getFieldCount();
    for (Map.Entry<?, ?> member : members.entrySet()) {
      if (!omits && member.getValue() instanceof Map) {
        int field = ColumnNames.find(row.getFieldNames(), String.valueOf(member.getKey()));
        omits = omitsFields(member.getValue(), row.getTypeAt(field));
      }
    }
    return omits;
  }

  /**
   * Sends on up to this many rows, each with whether its record left out some of the table's
   * columns, and returns how many there were. Old rows do not count.
   */
  long send(long limit, BiConsumer<RowData, Boolean> output) throws IOException {
    Transform.SENDING.set(records);
    long count = 0;
    while (count < limit) {
      RowData row = next();
      if (row == null) {
        return count;
      }
      count += row.getRowKind() == RowKind.UPDATE_BEFORE ? 0 : 1;
      // A null that the record did not ask for may be meant as "unchanged".
      if (plan.input().oldRows().wanted() && plan.key().isEmpty() && !omitted.isEmpty()) {
        row.setRowKind(Transform.AMBIGUOUS);
      }
      try {
        output.accept(row, omitsColumns && row.getRowKind() != RowKind.UPDATE_BEFORE);
      } catch (RuntimeException e) {
        // The sink's encoder is chained to the source, so a row that it refuses can be placed.
        LakeException refusal =
            ExceptionUtils.findThrowable(e, LakeException.class).orElseThrow(() -> e);
        throw new LakeException(records.position() + ": " + refusal.getMessage(), e);
      }
    }
    return limit;
  }

  /** Passes over rows that the table has, be it as rows that were set aside. */
  void skip(long count) throws IOException {
    for (long i = 0; i < count; i++) {
      try {
        while (records.next() && records.half() == Records.Half.OLD) {
          // Old rows do not count.
        }
      } catch (BadRecordException setAside) {
        // It was counted as a row.
      }
    }
  }

  List<String> remarks() {
    return records.remarks();
  }

  private @Nullable Object convertOrNull(int column, Target target) {
    try {
      return convert(column, target);
    } catch (BadRecordException e) {
      return null;
    }
  }

  private @Nullable Object convert(int column, Target target) {
    if (givenInRow.get(target.index)) {
      String place = columns.place(records.columns().get(column));
      throw new LakeException(place + "the input has this column twice. Rename or remove one.");
    }
    givenInRow.set(target.index);
    Object value = records.value(column);
    if (target.inferredNumber && value instanceof String text && NumberText.isPadded(text)) {
      throw refuse(
          records.columns().get(column),
          Text.quote(text)
              + " would lose its leading zeros, as earlier input made the column numeric."
              + Advice.toStore(plan, "it as a number"));
    }
    if (target.inferredNumber && value instanceof Double wide && isRounded(wide, target.type)) {
      throw refuse(
          records.columns().get(column),
          wide
              + " would be rounded, as earlier input made the column a FLOAT, which cannot be widened."
              + Advice.toStore(plan, "the nearest FLOAT"));
    }
    try {
      return value == null ? null : target.converter.convert(value);
    } catch (BadValueException e) {
      String problem = requireNonNull(e.getMessage());
      TextFormats formats = plan.columnFormats().ofColumn(target.name);
      if (target.stored
          && plan.allowed().allows(target.name, target.type, requireNonNull(value), formats)) {
        throw new MisfitException(
            MisfitException.Kind.VALUE, target.name, columns.place(target.name) + problem);
      }
      // The row is not bad if it only waits for a flag, and its file would count as read.
      if (records.isWhole() && e.kind() == BadValueException.Kind.AMBIGUOUS) {
        throw new LakeException(columns.place(records.columns().get(column)) + problem, e);
      }
      if (target.inferredNumber
          && target.type instanceof DecimalType decimal
          && !plan.allowed().identifying().contains(target.name)
          && e.kind() == BadValueException.Kind.TOO_FINE) {
        problem += Advice.toRound(plan, target.name, decimal);
      }
      if (e.kind() == BadValueException.Kind.NEW_FIELD) {
        problem += " " + Advice.toAdd(plan) + ".";
      }
      throw refuse(records.columns().get(column), problem);
    }
  }

  /** A FLOAT may come as the DOUBLE with its value, or with its digits. */
  private static boolean isRounded(double value, LogicalType type) {
    float nearest = (float) value;
    return type.is(LogicalTypeRoot.FLOAT)
        && Double.compare(nearest, value) != 0
        && Double.parseDouble(Float.toString(nearest)) != value;
  }

  private void requireValues(GenericRowData row, int[] required) {
    for (int slot : required) {
      if (row.isNullAt(slot) && !kept.get(slot)) {
        String name = columns.targets[slot].name;
        String role =
            plan.key().contains(name)
                ? "a key column"
                : name.equals(plan.ordering()) ? "the ordering column" : "a NOT NULL column";
        throw refuse(name, "the value is null or missing, but " + role + " needs one.");
      }
    }
  }

  /** The sink refuses these too, but by then it has created the table. */
  private void requireNotEmpty(GenericRowData row, int[] checked, String reason) {
    for (int slot : checked) {
      if (EMPTY.equals(row.getField(slot))) {
        throw refuse(columns.targets[slot].name, "the value is the empty string, but " + reason);
      }
    }
  }

  private BadRecordException refuse(String column, String problem) {
    return new BadRecordException(columns.place(column) + problem, null);
  }

  @Override
  public void close() throws IOException {
    records.close();
  }
}
