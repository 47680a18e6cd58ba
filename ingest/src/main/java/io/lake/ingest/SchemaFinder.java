package io.lake.ingest;

import io.lake.LakeException;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.SchemaText;
import io.lake.ingest.schema.TextOrder;
import io.lake.ingest.schema.TypeGuess;
import io.lake.ingest.schema.Widening;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Finds a new table's schema: the one that the input declares, else from every value of the input.
 */
final class SchemaFinder {
  private final IngestRequest request;
  private final InputSettings input;
  private final Reporter reporter;
  private final List<String> names = new ArrayList<>();
  private final List<TypeGuess> guesses = new ArrayList<>();
  private final Map<String, LogicalType> declared = new HashMap<>();
  private final Set<String> sparse = new LinkedHashSet<>();
  private final TextOrder textOrder = new TextOrder();
  private final List<String> ignored;
  private final BitSet withValues = new BitSet();
  private InputTypes earlier = new InputTypes("");
  private long rows;
  private boolean semicolons;
  private ColumnFormats columnFormats;
  private @Nullable FormatFinder spelled;

  /**
   * @param mark a column of the input that only marks deletes, and which no table is to have
   */
  SchemaFinder(
      IngestRequest request,
      InputSettings input,
      ColumnFormats columnFormats,
      @Nullable String mark,
      Reporter reporter) {
    this.columnFormats = columnFormats;
    this.request = request;
    this.input = input;
    this.reporter = reporter;
    this.ignored = new ArrayList<>(request.ignored());
    Stream.ofNullable(mark).forEach(ignored::add);
  }

  /** Also prints the schema, with the reason for each column that is unexpectedly text. */
  RowType find(List<? extends RecordSource> files, InputTypes remembered) throws IOException {
    earlier = remembered;
    scan(files);
    if (rows == 0 && declared.isEmpty()) {
      throw new LakeException(
          "The source has no rows to infer a schema from. To create an empty table, give --schema.");
    }
    // A query may go on naming a column that the source once had, if it is allowed to be null.
    for (String name : request.optional()) {
      if (earlier.knows(name) && ColumnNames.find(names, name) < 0) {
        names.add(name);
        guesses.add(new TypeGuess(columnFormats.usual()));
      }
    }
    RowType type = new RowType(false, fields());
    reporter.message(
        (declared.isEmpty() ? "Inferred schema: " : "Schema: ") + SchemaText.columnsOf(type));
    explainTextColumns();
    return type;
  }

  /** A table's columns, followed by those that only the input has. Also prints the latter. */
  RowType extend(RowType table, List<String> passedOver, List<? extends RecordSource> files)
      throws IOException {
    scanOthers(table, passedOver, files);
    List<RowType.RowField> added = fields();
    if (!added.isEmpty()) {
      reporter.message("New columns: " + SchemaText.columnsOf(new RowType(added)));
      explainTextColumns();
    }
    return new RowType(false, Stream.concat(table.getFields().stream(), added.stream()).toList());
  }

  /** Those of JSON objects' that {@link #extend} would add with no value or type to go by. */
  Set<String> valuelessColumns(
      RowType table, List<String> passedOver, List<? extends RecordSource> files)
      throws IOException {
    scanOthers(table, passedOver, files);
    return sparse.stream()
        .filter(name -> !declared.containsKey(name) && !withValues.get(names.indexOf(name)))
        .collect(Collectors.toSet());
  }

  /** The columns that come from JSON, where a file that never mentions one is no mistake. */
  Set<String> sparseColumns() {
    return sparse;
  }

  /** The given ones, and those that the input has shown. */
  ColumnFormats columnFormats() {
    return columnFormats;
  }

  /** The columns of a file that declares their types for all its records. */
  static List<RowType.RowField> declaredBy(Records records, List<String> ignored) {
    Schema file = records.schema().orElse(null);
    if (file == null) {
      return List.of();
    }
    List<String> kept = new ArrayList<>(Schemas.columnNames(file));
    kept.removeIf(name -> ColumnNames.find(ignored, name) >= 0);
    if (kept.isEmpty()) {
      return List.of();
    }
    try {
      return AvroSchemas.toRowType(Schemas.project(file, kept)).getFields().stream()
          .map(field -> new RowType.RowField(field.getName(), storable(field.getType())))
          .toList();
    } catch (ColumnException e) {
      throw ColumnNames.adviseIgnoring(records.position(), e);
    }
  }

  private void scanOthers(
      RowType table, List<String> passedOver, List<? extends RecordSource> files)
      throws IOException {
    ignored.addAll(table.getFieldNames());
    ignored.addAll(passedOver);
    Stream.ofNullable(request.deleteField()).forEach(ignored::add);
    scan(files);
  }

  /** Most input is spelled plainly, and is read only once. */
  private void scan(List<? extends RecordSource> files) throws IOException {
    RecordSource.readAll(files, input, this::scan);
    // A query may take such text apart itself, and needs the same type in every run.
    if (!request.isBeforeTransform() && guesses.stream().anyMatch(TypeGuess::hasOddSpelling)) {
      spelled = new FormatFinder(files, input);
      columnFormats = spelled.complete(columnFormats.usual());
      for (int i = 0; i < names.size(); i++) {
        guesses.set(i, new TypeGuess(columnFormats.ofColumn(names.get(i))));
      }
      rows = 0;
      RecordSource.readAll(files, input, this::scan);
    }
  }

  private void scan(Records records) throws IOException {
    semicolons |= records.isSeparatedBy(';');
    List<Integer> targets = new ArrayList<>();
    addColumns(records, targets);
    for (RowType.RowField field : declaredBy(records, ignored)) {
      declare(ColumnNames.find(names, field.getName()), field.getType());
    }
    if (names.stream().allMatch(declared::containsKey)
        && !declared.isEmpty()
        && !records.hasOpenColumns()) {
      return;
    }
    Supplier<String> position = records::position;
    int ordering = orderingColumn();
    while (records.nextReadable(input)) {
      if (targets.size() < records.columns().size()) {
        addColumns(records, targets);
        ordering = orderingColumn();
      }
      for (int column = 0; column < targets.size(); column++) {
        int target = targets.get(column);
        LogicalType type = target < 0 ? null : records.type(column);
        if (type != null) {
          declare(target, type);
        } else if (target >= 0) {
          guesses.get(target).add(records.value(column), records.isUntyped(column), position);
          if (records.value(column) != null) {
            withValues.set(target);
          }
          if (target == ordering) {
            textOrder.add(records.value(column), position);
          }
        }
      }
      if (++rows % 1024 == 0) {
        reporter.progress(() -> "Inferring the schema: " + Text.count(rows, "row"));
      }
    }
  }

  private void addColumns(Records records, List<Integer> targets) {
    while (targets.size() < records.columns().size()) {
      String name = records.columns().get(targets.size());
      if (ColumnNames.find(ignored, name) >= 0) {
        targets.add(-1);
        continue;
      }
      // A table's column or a query's has the name that someone chose for it.
      boolean chosen =
          records.schema().map(row -> row.getField(Schemas.storedName(name))).isPresent();
      String forTable = chosen ? name : ColumnNames.forTable(name);
      int target = ColumnNames.find(names, name);
      boolean differsOnlyInPunctuation =
          target >= 0
              && targets.contains(target)
              && !names.get(target).equalsIgnoreCase(forTable)
              && !records.hasOpenColumns();
      if (target < 0 || differsOnlyInPunctuation) {
        target = names.size();
        names.add(forTable);
        guesses.add(new TypeGuess(columnFormats.ofColumn(name)));
      }
      if (records.hasOpenColumns()) {
        sparse.add(names.get(target));
      }
      targets.add(target);
    }
  }

  private void declare(int column, LogicalType type) {
    declared.merge(
        names.get(column),
        type,
        (first, later) -> Widening.withFieldsOf(Widening.toHold(first, later), later));
  }

  /** A table keeps microseconds. A value with more digits is refused when its row is read. */
  private static LogicalType storable(LogicalType type) {
    if (type instanceof TimestampType time && time.getPrecision() > 6) {
      return new TimestampType(6);
    }
    if (type instanceof LocalZonedTimestampType time && time.getPrecision() > 6) {
      return new LocalZonedTimestampType(6);
    }
    return type.copy(true);
  }

  private List<RowType.RowField> fields() {
    return IntStream.range(0, names.size())
        .mapToObj(i -> new RowType.RowField(names.get(i), typeOf(i)))
        .toList();
  }

  private LogicalType typeOf(int column) {
    String name = names.get(column);
    if (isOneOf(column, Stream.ofNullable(request.deleteField()).toList())) {
      return new BooleanType();
    }
    if (declared.containsKey(name)) {
      return declared.get(name);
    }
    if (isOneOf(column, input.keyColumns())) {
      return guesses.get(column).keyType();
    }
    LogicalType type =
        earlier.settle(
            name,
            guesses.get(column).type(),
            withValues.get(column),
            guesses.get(column).doubt().isPresent());
    return column == orderingColumn() ? Widening.withFullRoom(type) : type;
  }

  /** Where semicolons separate values, {@code 1.200} is as likely a thousand as not. */
  private void refuseDoubtfulPoints() {
    if (!semicolons || guesses.stream().anyMatch(TypeGuess::showsDecimalPoint)) {
      return;
    }
    for (int i = 0; i < names.size(); i++) {
      Optional<String> doubt = guesses.get(i).doubt();
      if (doubt.isPresent() && !typeOf(i).is(LogicalTypeRoot.VARCHAR)) {
        throw inTwoWays(names.get(i), doubt.get());
      }
    }
  }

  private static LakeException inTwoWays(String column, String reason) {
    return new LakeException(
        "The column %s can be read in two ways: %s To keep it as text, give --schema."
            .formatted(Text.quote(column), reason));
  }

  private void explainTextColumns() {
    refuseDoubtfulPoints();
    for (int i = 0; i < names.size(); i++) {
      boolean ordering = i == orderingColumn();
      String reason =
          guesses
              .get(i)
              .whyText()
              .or(ordering ? textOrder::objection : guesses.get(i)::whyQuoted)
              .orElse(null);
      if (reason == null
          || (ordering && !withValues.get(i))
          || declared.containsKey(names.get(i))
          || !typeOf(i).is(LogicalTypeRoot.VARCHAR)) {
        continue;
      }
      String column = Text.quote(names.get(i));
      if (spelled != null
          && guesses.get(i).hasOddSpelling()
          && spelled.isAmbiguous(names.get(i), columnFormats)) {
        throw inTwoWays(names.get(i), reason);
      }
      if (ordering) {
        throw new LakeException(
            "The ordering column "
                + column
                + " would be STRING, in which 9 comes after 10: "
                + reason
                + " Correct the input, or choose the type with --schema.");
      }
      reporter.message("Note: " + column + " is STRING because " + reason);
    }
  }

  private int orderingColumn() {
    return request.ordering() == null ? -1 : ColumnNames.find(names, request.ordering());
  }

  private boolean isOneOf(int column, List<String> wanted) {
    return wanted.stream().anyMatch(name -> ColumnNames.find(names, name) == column);
  }
}
