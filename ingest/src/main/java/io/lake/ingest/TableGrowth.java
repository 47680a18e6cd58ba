package io.lake.ingest;

import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.ingest.input.RecordSource;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;

/**
 * What some records of a running job make of its table's schema.
 *
 * @param sparse new columns that a whole file may lack
 * @param valueless new columns that are left out, since the records have only nulls to infer their
 *     types from
 * @param notes for the user, once the table has the schema
 */
record TableGrowth(
    Schema before, Schema schema, Set<String> sparse, Set<String> valueless, List<String> notes) {

  /** Empty if the job would have to read its records in another way. */
  static Optional<TableGrowth> find(
      IngestRequest request,
      IngestPlan job,
      TableDefinition table,
      List<? extends RecordSource> input)
      throws IOException {
    IngestPlan stored = job.withColumns(table.schema(), Set.of(), Set.of(), request);
    Notes notes = new Notes();
    RowType type =
        new ColumnGrowth(stored.type(), job.columnFormats(), stored.allowed())
            .toHold(input, job.input(), notes);
    Set<String> sparse = Set.of();
    Set<String> valueless = Set.of();
    if (request.addColumns()) {
      // The job's own columns are not new, even if the table has dropped or renamed them.
      List<String> passedOver = new ArrayList<>(job.type().getFieldNames());
      SchemaFinder finder = finder(request, job, notes);
      valueless = finder(request, job, new Notes()).valuelessColumns(type, passedOver, input);
      passedOver.addAll(valueless);
      type = finder.extend(type, passedOver, input);
      sparse = finder.sparseColumns();
      if (!finder.columnFormats().equals(job.columnFormats())
          || type.getFieldIndex(IngestPlanner.HUDI_MARK) >= stored.type().getFieldCount()) {
        return Optional.empty();
      }
    }
    Schema grown =
        ExistingTable.reconcile(
                request.table(),
                table,
                job.sinkSettings(request, type).definition(),
                SchemaEvolution.Source.WRITER)
            .table()
            .schema();
    Schema marked = Findings.markInferred(grown, table.schema().getFields().size());
    return Optional.of(new TableGrowth(table.schema(), marked, sparse, valueless, notes.lines));
  }

  private static SchemaFinder finder(IngestRequest request, IngestPlan job, Notes notes) {
    return new SchemaFinder(request, job.input(), job.columnFormats(), job.deleteField(), notes);
  }

  /** Those that are new or wider. */
  List<String> changedColumns() {
    return schema.getFields().stream()
        .filter(column -> !column.equals(before.getField(column.name())))
        .map(Schemas::nameOf)
        .toList();
  }
}
