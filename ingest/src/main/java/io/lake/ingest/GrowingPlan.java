package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.sink.ChainedEncoder;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.schema.ColumnNames;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows an input's columns inside a running task, so that a continuous job need not restart. The
 * plan <em>takes</em> a column from the table, with the type that it has there, only when the input
 * needs that. So the job goes on leaving the table's other columns alone.
 *
 * <p>It never changes how numbers or dates are read, since the rows that it has sent may have been
 * misread then. Such a misfit still ends the job, which takes back what is uncommitted.
 */
final class GrowingPlan implements CurrentPlan {
  private static final Logger LOG = LoggerFactory.getLogger(GrowingPlan.class);

  /**
   * What a task needs to make its plan.
   *
   * @param job the same for all of a job's tasks, through failovers
   */
  record Seed(IngestRequest request, IngestPlan plan, String job) implements Serializable {
    /**
     * The plan of a task that starts, with all that the job had taken before any failover.
     *
     * @param positions the table's, once it is recovered
     */
    CurrentPlan open(Map<String, String> positions) throws IOException {
      ChainedEncoder encoder = ChainedEncoder.find(request.table()).orElse(null);
      if (encoder == null || !request.growsAsItRuns()) {
        return this::plan;
      }
      GrowingPlan growing = new GrowingPlan(this, encoder);
      growing.resume(positions);
      return growing;
    }
  }

  private final Seed seed;
  private final IngestRequest request;
  private final ChainedEncoder encoder;
  private final Map<RowType, Schema> schemas = new HashMap<>();
  private final Map<String, String> unsent = new HashMap<>();
  private IngestPlan plan;

  /** That of the rows which the encoder expects. */
  private IngestPlan encoded;

  private GrowingPlan(Seed seed, ChainedEncoder encoder) {
    this.seed = seed;
    this.request = seed.request();
    this.encoder = encoder;
    this.plan = seed.plan();
    this.encoded = plan;
    schemas.put(plan.type(), encoder.plannedSchema());
  }

  @Override
  public IngestPlan get() {
    return plan;
  }

  @Override
  public void adapt(
      Threads.IoSupplier<List<? extends RecordSource>> samples, MisfitException misfit)
      throws IOException {
    List<? extends RecordSource> input = samples.get();
    TableDefinition table = readTable();
    while (!grow(table, input, misfit)) {
      TableDefinition seen = table;
      table = readTable();
      if (table.equals(seen)) {
        throw misfit;
      }
    }
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // It is asked for each row.
  public void beforeRowOf(IngestPlan made) throws IOException {
    if (made != encoded) {
      encoder.expectRowsOf(made.type(), schemaOf(made));
      encoded = made;
    }
  }

  @Override
  public Map<String, String> takePositions() {
    Map<String, String> positions = Map.copyOf(unsent);
    unsent.clear();
    return positions;
  }

  /** Returns false if the table cannot take the change now, or has had another first. */
  private boolean grow(
      TableDefinition table, List<? extends RecordSource> input, MisfitException misfit)
      throws IOException {
    TableGrowth growth = TableGrowth.find(request, plan, table, input).orElseThrow(() -> misfit);
    Set<String> taken = new HashSet<>(growth.changedColumns());
    while (!fits(input, growth, taken)) {
      // Each try has taken one more column.
    }
    Schema rows = rowsWith(growth.schema(), taken);
    IngestPlan next = planFor(rows, growth);
    if (next.equals(plan)) {
      throw misfit;
    }
    if (encoder.grow(table.schema(), growth.schema()) != CommitSession.Growth.DONE) {
      return false;
    }
    growth.notes().forEach(note -> LOG.warn("{}", note));
    taken.forEach(column -> unsent.put(takerOf(column, growth.schema()), seed.job()));
    goOver(next, rows);
    return true;
  }

  /**
   * Tries all of the input, as one that fails the job must not add columns for good. If it needs
   * another of the table's columns, this takes that and returns false.
   */
  private boolean fits(List<? extends RecordSource> input, TableGrowth growth, Set<String> taken)
      throws IOException {
    try {
      IngestPlan tried = planFor(rowsWith(growth.schema(), taken), growth);
      IngestPlanner.preview(input, tried, Long.MAX_VALUE, new Notes());
      return true;
    } catch (MisfitException misfit) {
      List<String> columns = Schemas.columnNames(growth.schema());
      int column = ColumnNames.find(columns, misfit.column);
      if (column < 0 || !mayTake(columns.get(column)) || !taken.add(columns.get(column))) {
        throw misfit;
      }
      return false;
    }
  }

  /** Another task can leave a column alone only in a job whose writers keep their stored rows. */
  private boolean mayTake(String column) {
    return plan.type().getFieldIndex(column) >= 0
        || plan.allowed().leftAlone().contains(column)
        || request.addColumns()
        || plan.partial()
        || plan.input().readsChangeEvents();
  }

  private void resume(Map<String, String> positions) throws IOException {
    Schema table = readTable().schema();
    Set<String> taken =
        Schemas.columnNames(table).stream()
            .filter(column -> seed.job().equals(positions.get(takerOf(column, table))))
            .collect(Collectors.toSet());
    if (!taken.isEmpty()) {
      Schema rows = rowsWith(table, taken);
      goOver(plan.withColumns(rows, Set.of(), Set.of(), request), rows);
    }
  }

  private String takerOf(String column, Schema table) {
    return FedColumns.takerOf(column, table, request.source());
  }

  private Schema rowsWith(Schema table, Set<String> taken) {
    return Values.withColumnsOf(schemaOf(plan), table, taken);
  }

  private IngestPlan planFor(Schema rows, TableGrowth growth) {
    return plan.withColumns(rows, growth.sparse(), growth.valueless(), request);
  }

  private Schema schemaOf(IngestPlan made) {
    return requireNonNull(schemas.get(made.type()));
  }

  private void goOver(IngestPlan next, Schema rows) {
    schemas.put(next.type(), rows);
    plan = next;
  }

  private TableDefinition readTable() throws IOException {
    return Tables.definitionToWrite(request.table().open()).orElseThrow();
  }
}
