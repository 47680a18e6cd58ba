package io.lake.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.ingest.input.BadRecordException;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.input.SourceFormat;
import io.lake.ingest.schema.BadValueException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.Converter;
import io.lake.ingest.schema.NumberText;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Records as the table's rows. No column on either side is passed over unasked. */
final class RecordRows implements Closeable {
  private static final int IGNORED = -1;
  private static final StringData EMPTY = StringData.fromString("");

  private final RecordSource origin;
  private final Records records;
  private final IngestPlan plan;

  /** The table's columns, and then the delete field if the table lacks it. */
  private final List<String> names;

  private final int width;
  private final int deleteSlot;
  private final List<Converter> converters = new ArrayList<>();
  private final int[] keySlots;
  private final int[] requiredSlots;
  private final int[] partitionSlots;

  /** For each input column, its index in {@link #names}. */
  private int[] slots = new int[0];

  private final boolean[] givenInRow;
  private final boolean[] filled;
  private final boolean[] inferredNumber;

  /** The columns that a delete may need to find its row. A query may need any. */
  private final boolean[] identifies;

  private final boolean nested;

  /** False for change events, whose rows are whole whichever columns they have. */
  private final boolean mayOmit;

  /** The columns that the current record leaves out, and which the user has not declared null. */
  private final List<String> omitted = new ArrayList<>();

  private final Deque<RowData> ready = new ArrayDeque<>();
  private Records.@Nullable Event event;
  private boolean omitsColumns;
  private boolean sawUpsert;

  private RecordRows(RecordSource origin, Records records, IngestPlan plan) {
    this.origin = origin;
    this.records = records;
    this.plan = plan;
    this.names = new ArrayList<>(plan.type().getFieldNames());
    this.width = names.size();
    plan.type()
        .getFields()
        .forEach(
            field ->
                converters.add(
                    Converter.to(field.getType(), plan.columnFormats().ofColumn(field.getName()))));
    if (plan.deleteField() != null && !names.contains(plan.deleteField())) {
      names.add(plan.deleteField());
      converters.add(Converter.to(new BooleanType(), plan.columnFormats().usual()));
    }
    this.deleteSlot = names.indexOf(plan.deleteField());
    this.givenInRow = new boolean[names.size()];
    this.filled = new boolean[width];
    plan.filled().forEach(name -> filled[names.indexOf(name)] = true);
    this.inferredNumber = new boolean[names.size()];
    for (String name : plan.allowed().inferred()) {
      int slot = names.indexOf(name);
      inferredNumber[slot] = plan.type().getTypeAt(slot).is(LogicalTypeFamily.NUMERIC);
    }
    this.identifies = new boolean[names.size()];
    for (int slot = 0; slot < identifies.length; slot++) {
      identifies[slot] =
          plan.key().isEmpty()
              || ColumnNames.find(plan.input().identity().columns(), names.get(slot)) >= 0;
    }
    this.nested = plan.type().getChildren().stream().anyMatch(RowType.class::isInstance);
    this.mayOmit = plan.input().format() != SourceFormat.DEBEZIUM_JSON;
    this.keySlots = plan.key().stream().mapToInt(names::indexOf).toArray();
    this.partitionSlots = plan.partitions().stream().mapToInt(names::indexOf).toArray();
    this.requiredSlots =
        IntStream.range(0, width)
            .filter(
                slot ->
                    !plan.type().getTypeAt(slot).isNullable()
                        || names.get(slot).equals(plan.ordering()))
            .toArray();
    bindNewColumns();
  }

  static RecordRows open(RecordSource origin, IngestPlan plan) throws IOException {
    Records records = origin.open(plan.input());
    try {
      return new RecordRows(origin, records, plan);
    } catch (RuntimeException e) {
      records.close();
      throw e;
    }
  }

  /**
   * The next row, or a {@link BadRows carrier} if the plan says so; null at the end. An update's
   * old row comes as {@code UPDATE_BEFORE}.
   */
  @Nullable RowData next() throws IOException {
    if (!plan.input().setsBadRowsAside()) {
      return read();
    }
    if (ready.isEmpty()) {
      readEvent();
    }
    return ready.poll();
  }

  /** Reads all rows of one event, since an update whose new row is set aside does not happen. */
  private void readEvent() throws IOException {
    byte[] oldKey = null;
    try {
      for (RowData row = read(); row != null; row = read()) {
        ready.add(row);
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
        ready.add(BadRows.carry(plan.type(), oldKey));
      }
      ready.add(BadRows.carry(plan.type(), lineOf(e)));
    }
  }

  /**
   * Whether the last row has a null that its record did not ask for, and which may be meant as
   * "unchanged".
   */
  boolean isAmbiguous() {
    return !omitted.isEmpty();
  }

  /** The record as the input spells it, under the table's names. */
  private byte[] lineOf(BadRecordException reason) {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    boolean delete = false;
    reason.text().ifPresent(text -> members.put(BadRows.TEXT, text));
    for (int column = 0; reason.text().isEmpty() && column < slots.length; column++) {
      int slot = slots[column];
      if (slot != IGNORED && records.has(column)) {
        Object value = records.value(column);
        Boolean mark = slot == deleteSlot ? deleteMark(value) : null;
        delete |= Boolean.TRUE.equals(mark);
        if (slot < width || mark == null) {
          members.put(names.get(slot), value);
        }
      }
    }
    members.put(BadRows.DELETE, delete);
    members.put(BadRows.REASON, reason.getMessage());
    return ValueText.of(members).getBytes(UTF_8);
  }

  /** Null if the value is no boolean. */
  private @Nullable Boolean deleteMark(@Nullable Object value) {
    try {
      return value != null && Boolean.TRUE.equals(converters.get(deleteSlot).convert(value));
    } catch (BadValueException e) {
      return null;
    }
  }

  private @Nullable GenericRowData read() throws IOException {
    omitsColumns = false;
    omitted.clear();
    while (records.next()) {
      bindNewColumns();
      GenericRowData row =
          new GenericRowData(plan.makesCarriers() ? width + BadRows.CARRIED : width);
      Arrays.fill(givenInRow, false);
      event = records.event();
      if (event != null && event.position() != null && plan.makesCarriers()) {
        row.setField(width + BadRows.LOG_POSITION, event.position().encode());
      }
      if (records.half() != Records.Half.OLD) {
        return fill(row);
      }
      if (fillOld(row)) {
        return row;
      }
    }
    if (sawUpsert && records.isWhole()) {
      requireAllColumns();
    }
    return null;
  }

  /**
   * False if no table can have that row. Any value that does not fit is null, as none is stored.
   */
  private boolean fillOld(GenericRowData row) {
    row.setRowKind(RowKind.UPDATE_BEFORE);
    for (int column = 0; column < slots.length; column++) {
      int slot = slots[column];
      if (slot != IGNORED && slot < width && records.has(column)) {
        row.setField(slot, convertOrNull(column, slot));
      }
    }
    return Arrays.stream(requiredSlots).noneMatch(row::isNullAt)
        && Arrays.stream(keySlots).noneMatch(row::isNullAt)
        && Arrays.stream(partitionSlots).noneMatch(slot -> EMPTY.equals(row.getField(slot)))
        && !(keySlots.length == 1 && EMPTY.equals(row.getField(keySlots[0])));
  }

  private GenericRowData fill(GenericRowData row) {
    if (records.half() == Records.Half.NEW) {
      row.setRowKind(RowKind.UPDATE_AFTER);
    }
    int given = 0;
    for (int column = 0; column < slots.length; column++) {
      int slot = slots[column];
      if (slot != IGNORED && records.has(column)) {
        // A change event has its mark first.
        boolean needless = !mayOmit && row.getRowKind() == RowKind.DELETE && !identifies[slot];
        Object value = needless ? convertOrNull(column, slot) : convert(column, slot);
        if (slot < width) {
          row.setField(slot, value);
        }
        if (slot != deleteSlot) {
          given++;
        } else if (Boolean.TRUE.equals(value)) {
          row.setRowKind(RowKind.DELETE);
        }
      }
    }
    requireValues(row, keySlots);
    if (keySlots.length == 1) {
      requireNotEmpty(row, keySlots, "Hudi has no empty key.");
    }
    boolean upsert = row.getRowKind() != RowKind.DELETE;
    if (upsert) {
      if (!sawUpsert && !records.hasOpenColumns() && records.isWhole()) {
        requireAllColumns();
      }
      sawUpsert = true;
      requireValues(row, requiredSlots);
      requireNotEmpty(
          row,
          partitionSlots,
          "Hudi reads an empty partition value back as null. Write null or another value.");
    } else if (plan.input().format() == SourceFormat.DEBEZIUM_JSON && plan.ordering() != null) {
      // The value is the deleted row's, or a stand-in such as 0 that would make the delete stale.
      row.setField(names.indexOf(plan.ordering()), null);
    }
    omitsColumns =
        upsert && records.hasOpenColumns() && given < names.size() - (deleteSlot < 0 ? 0 : 1);
    if (upsert && mayOmit && (given < names.size() - (deleteSlot < 0 ? 0 : 1) || nested)) {
      noteOmissions(row);
    }
    return row;
  }

  /**
   * Only the key's writer knows whether the row would null a stored value, so it gets the refusal.
   */
  private void noteOmissions(GenericRowData row) {
    for (int slot = 0; slot < width; slot++) {
      if (!givenInRow[slot] && !filled[slot] && slot != deleteSlot) {
        omitted.add(names.get(slot));
      }
    }
    for (int column = 0; nested && column < slots.length; column++) {
      int slot = slots[column];
      if (slot != IGNORED
          && slot < width
          && !filled[slot]
          && omitsFields(records.value(column), plan.type().getTypeAt(slot))) {
        omitted.add(names.get(slot));
      }
    }
    if (omitted.isEmpty() || plan.key().isEmpty()) {
      return;
    }
    String columns = String.join(",", omitted);
    String problem =
        records.position()
            + ": the record leaves out all or part of "
            + columns
            + ", which may mean null or unchanged, and its key is stored. Send the whole row, or store null there with --fill-null "
            + columns
            + ", or in any column with --fill-null '*'.";
    BadRows.doubt(
        row,
        plan.input().setsBadRowsAside()
            ? lineOf(new BadRecordException(problem, null))
            : problem.getBytes(UTF_8));
  }

  private static boolean omitsFields(@Nullable Object value, LogicalType type) {
    if (!(type instanceof RowType fields) || !(value instanceof Map<?, ?> members)) {
      return false;
    }
    return members.size() < fields.getFieldCount()
        || members.entrySet().stream()
            .anyMatch(
                member ->
                    member.getValue() instanceof Map
                        && omitsFields(
                            member.getValue(),
                            fields.getTypeAt(
                                ColumnNames.find(
                                    fields.getFieldNames(), String.valueOf(member.getKey())))));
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
      if (plan.input().oldRows().wanted() && plan.key().isEmpty() && isAmbiguous()) {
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
        boolean old;
        do {
          old = records.next() && records.half() == Records.Half.OLD;
        } while (old);
      } catch (BadRecordException setAside) {
        // It was counted as a row.
      }
    }
  }

  List<String> remarks() {
    return records.remarks();
  }

  private @Nullable Object convertOrNull(int column, int slot) {
    try {
      return convert(column, slot);
    } catch (BadRecordException e) {
      return null;
    }
  }

  private @Nullable Object convert(int column, int slot) {
    if (givenInRow[slot]) {
      throw new LakeException(
          place(records.columns().get(column))
              + "the input has this column twice. Rename or remove one.");
    }
    givenInRow[slot] = true;
    Object value = records.value(column);
    if (inferredNumber[slot] && value instanceof String text && NumberText.isPadded(text)) {
      throw refuse(
          records.columns().get(column),
          Text.quote(text)
              + " would lose its leading zeros, as earlier input made the column numeric."
              + Advice.toDropZeros(plan));
    }
    try {
      return value == null ? null : converters.get(slot).convert(value);
    } catch (BadValueException e) {
      String name = names.get(slot);
      String problem = requireNonNull(e.getMessage());
      if (slot < width
          && plan.allowed()
              .allows(
                  name,
                  plan.type().getTypeAt(slot),
                  requireNonNull(value),
                  plan.columnFormats().ofColumn(name))) {
        throw new MisfitException(MisfitException.Kind.VALUE, place(name) + problem);
      }
      // The row is not bad if it only waits for a flag, and its file would count as read.
      if (records.isWhole() && e.kind() == BadValueException.Kind.AMBIGUOUS) {
        throw new LakeException(place(records.columns().get(column)) + problem, e);
      }
      if (inferredNumber[slot]
          && plan.type().getTypeAt(slot) instanceof DecimalType decimal
          && !plan.allowed().identifying().contains(name)
          && e.kind() == BadValueException.Kind.TOO_FINE) {
        problem += Advice.toRound(plan, name, decimal);
      }
      throw refuse(
          records.columns().get(column),
          e.kind() == BadValueException.Kind.NEW_FIELD
              ? problem + " " + Advice.toAdd(plan) + "."
              : problem);
    }
  }

  private void bindNewColumns() {
    List<String> columns = records.columns();
    if (slots.length == columns.size()) {
      return;
    }
    int known = slots.length;
    slots = Arrays.copyOf(slots, columns.size());
    for (int column = known; column < slots.length; column++) {
      String name = columns.get(column);
      boolean ignored = ColumnNames.find(plan.input().ignored(), name) >= 0;
      slots[column] = ignored ? IGNORED : ColumnNames.find(names, name);
      if (!ignored && slots[column] < 0) {
        String problem = place(name) + "the table has no such column.";
        throw plan.allowed().allowsColumn(!Advice.formerNames(plan, present()).isEmpty())
            ? new MisfitException(MisfitException.Kind.COLUMN, problem)
            : new LakeException(problem + Advice.onNewColumn(plan, name, present()));
      }
    }
  }

  /** The input's columns that the current record has, or all before the first. */
  private List<String> present() {
    return IntStream.range(0, records.columns().size())
        .filter(column -> !records.hasOpenColumns() || records.has(column))
        .mapToObj(records.columns()::get)
        .toList();
  }

  private void requireAllColumns() {
    Set<String> missing = new LinkedHashSet<>(names);
    Arrays.stream(slots)
        .filter(slot -> slot != IGNORED)
        .forEach(slot -> missing.remove(names.get(slot)));
    plan.optional().forEach(missing::remove);
    if (deleteSlot >= 0 && deleteSlot < width) {
      missing.remove(names.get(deleteSlot));
    }
    // Taking a misspelled delete field for an absent one would turn deletes into rows.
    if (missing.contains(plan.deleteField())) {
      throw new LakeException(
          "--delete-field names "
              + Text.quote(names.get(deleteSlot))
              + ", which is a column of neither the table nor "
              + origin
              + ".");
    }
    // A record that names its own columns is judged by itself.
    if (!missing.isEmpty() && !(mayOmit && records.hasOpenColumns())) {
      throw new LakeException(
          origin
              + " lacks the table's "
              + (missing.size() == 1 ? "column " : "columns ")
              + ColumnNames.describe(List.copyOf(missing))
              + "."
              + Advice.onMissingColumns(plan, missing));
    }
  }

  private void requireValues(GenericRowData row, int[] required) {
    for (int slot : required) {
      if (row.isNullAt(slot)) {
        String name = names.get(slot);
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
        throw refuse(names.get(slot), "the value is the empty string, but " + reason);
      }
    }
  }

  private BadRecordException refuse(String column, String problem) {
    return new BadRecordException(place(column) + problem, null);
  }

  private String place(String column) {
    return records.position() + ", column " + Text.quote(column) + ": ";
  }

  @Override
  public void close() throws IOException {
    records.close();
  }
}
