package io.lake.ingest;

import io.lake.LakeException;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.ingest.input.Identity;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.OldRows;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.SchemaText;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Settles the schema and the roles of the columns, from the request, the table and the input. */
final class IngestPlanner {
  /** Enough to catch most mistakes before Flink starts. The job checks every row anyway. */
  private static final long ROWS_TO_PREVIEW = 10_000;

  private static final Pattern LOOKS_LIKE_DELETE_FIELD = Pattern.compile("(?i)_*(is_?)?deleted?");

  static final String HUDI_MARK = "_hoodie_is_deleted";

  private final IngestRequest request;
  private final Findings findings;
  private final Reporter reporter;
  private final @Nullable TableDefinition existing;
  private final List<? extends RecordSource> samples;

  /** A column that marks deletes without being asked to, and is never added to the table. */
  private final @Nullable String mark;

  private final InputSettings input;
  private Set<String> seen = Set.of();
  private List<String> others = List.of();

  /**
   * @param request with the key of the table, if that exists
   * @param existing null if the rows are not for a table that exists
   * @param identity as in {@link InputSettings}
   * @param marksDeletes whether {@link Records#DELETED} says which rows to delete
   */
  IngestPlanner(
      IngestRequest request,
      @Nullable TableDefinition existing,
      Identity identity,
      List<? extends RecordSource> samples,
      boolean marksDeletes,
      Findings findings,
      Reporter reporter)
      throws IOException {
    this.findings = findings;
    this.request = request;
    this.reporter = reporter;
    this.existing = existing;
    this.samples = samples;
    List<String> key = request.key();
    if (key.isEmpty() && (request.ordering() != null || request.deleteField() != null)) {
      throw new LakeException(
          (request.ordering() != null ? "--ordering" : "--delete-field")
              + " needs a key, and "
              + (existing == null
                  ? "none is given. Name the key columns with --key."
                  : "the table at " + request.table() + " is append-only. Leave the option out."));
    }
    if (request.partial() && key.isEmpty()) {
      throw new LakeException(
          "--partial needs a key, by which a record finds the row that it adds to. Name the key columns with --key, or use --fill-null.");
    }
    if (marksDeletes && request.accumulates()) {
      throw new LakeException(
          "The source has updates and deletes, and the table at "
              + request.table()
              + " would count each version of a row as one more. Give a source of inserts, or use SQL, which can retract from a sum.");
    }
    if (marksDeletes && (key.isEmpty() || request.deleteField() != null)) {
      throw new LakeException(
          key.isEmpty()
              ? "The source has updates and deletes, which a table with no key cannot apply. Write to a table with a --key."
              : "The source says itself which rows are deletes. Leave out --delete-field, or set "
                  + Records.DELETED
                  + " with --transform.");
    }
    this.input =
        new InputSettings(
            key,
            identity,
            request.ignored(),
            request.encoding(),
            request.setsBadRowsAside(),
            request.source().format(),
            (request.transform() != null && !identity.key().isEmpty())
                    || request.ordering() != null
                    || (existing != null && existing.orderingField() != null)
                ? OldRows.WHERE_KNOWN
                : OldRows.NONE);
    this.mark = marksDeletes ? Records.DELETED : hasHudisMark() ? HUDI_MARK : tablesDeleteField();
  }

  private @Nullable String tablesDeleteField() throws IOException {
    boolean given =
        request.deleteField() != null || request.options().containsKey(TableSettings.DELETE_FIELD);
    return given || existing == null || existing.isAppendOnly()
        ? null
        : TableSettings.read(request.table().open()).deleteField().orElse(null);
  }

  private boolean hasHudisMark() throws IOException {
    if (request.deleteField() != null || input.keyColumns().isEmpty() || samples.isEmpty()) {
      return HUDI_MARK.equals(request.deleteField());
    }
    try (Records first = samples.get(0).open(input)) {
      return first.columns().contains(HUDI_MARK);
    }
  }

  IngestPlan plan() throws IOException {
    return plan(new InputTypes(""));
  }

  /** The same, without those of the table's columns that others feed. */
  IngestPlan plan(FedColumns fed) throws IOException {
    if (existing != null) {
      others = fed.others(Schemas.columnNames(existing.schema()));
    }
    return plan();
  }

  /** The same, where inferred types go by those of earlier runs, and are added to them. */
  IngestPlan plan(InputTypes earlier) throws IOException {
    List<String> optional = new ArrayList<>(request.optional());
    ColumnFormats columnFormats = ColumnFormats.of(findings.applyTo(request.formats()));
    if (findings.hasMisfit() && (!request.isBeforeTransform() || request.schema() != null)) {
      FormatFinder all = new FormatFinder(samples, input);
      columnFormats = all.complete(columnFormats.usual());
      seen = all.columns();
    }
    RowType type = request.schema() != null ? SchemaText.parse(request.schema()) : null;
    if (type == null && existing != null) {
      type = grown(AvroSchemas.toRowType(existing.schema()), columnFormats);
    }
    if (type == null || columns() == AllowedChanges.Columns.OPEN) {
      SchemaFinder finder = new SchemaFinder(request, input, columnFormats, mark, reporter);
      int stored = type == null ? 0 : type.getFieldCount();
      type = type == null ? finder.find(samples, earlier) : finder.extend(type, List.of(), samples);
      optional.addAll(finder.sparseColumns());
      columnFormats = finder.columnFormats();
      if (!request.isBeforeTransform()) {
        findings.addInferred(type.getFieldNames().subList(stored, type.getFieldCount()));
      }
    }
    String ordering =
        request.ordering() == null && existing != null
            ? existing.orderingField()
            : request.ordering();
    List<String> partitions =
        Objects.requireNonNullElse(
            request.partitions(),
            existing == null ? List.<String>of() : existing.partitionFields());
    // A new table is fixed to its schema, so a run that cannot succeed must not create it, nor add
    // columns for good.
    boolean setsSchema = existing == null || !type.equals(AvroSchemas.toRowType(existing.schema()));
    List<String> leftAlone = leftAlone(type, ordering, partitions);
    if (!leftAlone.isEmpty()) {
      type =
          new RowType(
              type.isNullable(),
              type.getFields().stream()
                  .filter(field -> !leftAlone.contains(field.getName()))
                  .toList());
    }
    IngestPlan plan =
        new IngestPlan(
            request.transform() == null || input.identity().key().isEmpty()
                ? input
                : input.with(
                    new QueryText(request.transform())
                        .oldRows(type.getFieldNames(), input.identity().columns())),
            columnFormats,
            allowed(type, findings.plan(type, columnFormats), leftAlone),
            request.transform() != null,
            type,
            resolve("--key", input.keyColumns(), type),
            ordering == null ? null : resolve("--ordering", List.of(ordering), type).get(0),
            resolve("--partition", partitions, type),
            deleteField(type),
            optionalColumns(optional, type),
            nullable(request.optional(), type),
            request.partial());
    preview(samples, plan, setsSchema ? Long.MAX_VALUE : ROWS_TO_PREVIEW, reporter);
    return plan;
  }

  /** The columns of others that neither the input, the request nor the table's layout needs. */
  private List<String> leftAlone(RowType type, @Nullable String ordering, List<String> partitions)
      throws IOException {
    if (others.isEmpty()) {
      return others;
    }
    Set<String> needed = new HashSet<>(new FormatFinder(samples, input).columns());
    Stream.concat(
            Stream.of(request.key(), partitions, request.optional()).flatMap(List::stream),
            Stream.of(ordering, mark, request.deleteField()).filter(Objects::nonNull))
        .map(Schemas::essenceOf)
        .forEach(needed::add);
    return others.stream()
        .filter(
            column -> !needed.contains(Schemas.essenceOf(column)) && !findings.hasMisfitIn(column))
        .filter(column -> type.getTypeAt(type.getFieldIndex(column)).isNullable())
        .filter(column -> !request.hasOptionFor(column))
        .toList();
  }

  private AllowedChanges.Columns columns() {
    if (request.schema() != null) {
      return AllowedChanges.Columns.GIVEN;
    }
    return request.addColumns() || request.isBeforeTransform()
        ? AllowedChanges.Columns.OPEN
        : AllowedChanges.Columns.STORED;
  }

  /** A type that someone has chosen is a rule for the data, unless they now ask for more. */
  private AllowedChanges allowed(
      RowType type, Set<MisfitException.Kind> tried, List<String> leftAlone) {
    List<String> fixed = new ArrayList<>();
    if (existing != null) {
      fixed.addAll(existing.keyFields());
      fixed.addAll(existing.partitionFields());
      Stream.ofNullable(existing.orderingField()).forEach(fixed::add);
    }
    List<String> inferred =
        columns() == AllowedChanges.Columns.GIVEN || request.isBeforeTransform()
            ? List.of()
            : type.getFieldNames().stream().filter(findings::isInferred).toList();
    List<String> widening =
        columns() == AllowedChanges.Columns.OPEN ? type.getFieldNames() : inferred;
    return new AllowedChanges(
        columns(), widening, fixed, inferred, seen, tried, List.of(), leftAlone);
  }

  private RowType grown(RowType stored, ColumnFormats columnFormats) throws IOException {
    return findings.hasMisfit()
        ? new ColumnGrowth(stored, columnFormats, allowed(stored, Set.of(), List.of()))
            .toHold(samples, input, reporter)
        : stored;
  }

  /** A file may also lack a mark that nobody has named for this input. */
  private List<String> optionalColumns(List<String> names, RowType type) {
    List<String> all = new ArrayList<>(nullable(names, type));
    if (mark != null
        && request.deleteField() == null
        && ColumnNames.find(type.getFieldNames(), mark) < 0) {
      all.add(mark);
    }
    return all;
  }

  private List<String> nullable(List<String> names, RowType type) {
    if (names.contains("*")) {
      return type.getFieldNames();
    }
    // Each name may be that of a transform's input or of its result.
    List<String> given = new ArrayList<>(names);
    given.removeIf(
        name -> request.transform() != null && ColumnNames.find(type.getFieldNames(), name) < 0);
    return resolve("--fill-null", given, type);
  }

  private static List<String> resolve(String option, List<String> names, RowType type) {
    List<String> columns = type.getFieldNames();
    List<String> resolved = new ArrayList<>();
    for (String name : names) {
      int index = ColumnNames.find(columns, name);
      if (index < 0) {
        throw new LakeException(
            "%s names %s, but the columns are %s."
                .formatted(option, Text.quote(name), ColumnNames.describe(columns)));
      }
      resolved.add(columns.get(index));
    }
    return resolved;
  }

  private @Nullable String deleteField(RowType type) {
    String name = mark != null ? mark : request.deleteField();
    if (name == null) {
      type.getFields().stream()
          .filter(field -> field.getType().is(LogicalTypeRoot.BOOLEAN))
          .map(RowType.RowField::getName)
          .filter(LOOKS_LIKE_DELETE_FIELD.asMatchPredicate())
          .filter(column -> !input.keyColumns().isEmpty())
          .forEach(
              column ->
                  reporter.message(
                      "Note: %s is stored like any column. If it marks deletes, give --delete-field %s."
                          .formatted(Text.quote(column), column)));
      return null;
    }
    int index = ColumnNames.find(type.getFieldNames(), name);
    return index < 0 ? name : type.getFieldNames().get(index);
  }

  /** Makes up to so many rows and drops them, to fail where the job would. */
  static void preview(
      List<? extends RecordSource> samples, IngestPlan plan, long limit, Reporter reporter)
      throws IOException {
    long rows = 0;
    for (RecordSource sample : samples) {
      try (RecordRows recordRows = RecordRows.open(sample, () -> plan)) {
        recordRows.remarks().forEach(remark -> reporter.message("Note: " + remark));
        while (rows < limit && recordRows.next() != null) {
          long checked = ++rows;
          if (checked % 1024 == 0) {
            reporter.progress(() -> "Checking the input: " + Text.count(checked, "row"));
          }
        }
      }
    }
  }
}
