package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.sink.ChainedEncoder;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.ingest.input.RecordSource;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds columns and widens types inside a running task, so that a continuous job need not restart.
 * It gives the rows that the job would have made had it been planned with those columns.
 *
 * <p>It never changes how a column's numbers or dates are read, since the rows that it has sent may
 * have been misread then. Such a misfit still ends the job, which takes back what is uncommitted.
 */
final class GrowingPlan implements CurrentPlan {
  private static final Logger LOG = LoggerFactory.getLogger(GrowingPlan.class);

  /** Starts the name of the position that has the schema to which a subtask has grown. */
  private static final String SCHEMA = "grown-schema-v1:";

  /** What a task needs to make its plan. */
  record Seed(IngestRequest request, IngestPlan plan) implements Serializable {
    /**
     * A query is compiled into the job with its types, and a run that ends is one commit anyway.
     */
    boolean canGrow() {
      return request.source().isContinuous()
          && request.transform() == null
          && plan.allowed().columns() != AllowedChanges.Columns.GIVEN;
    }

    /**
     * The plan of a task that starts, with all that the job had grown to before any failover.
     *
     * @param positions the table's, once it is recovered
     */
    CurrentPlan open(int subtask, Map<String, String> positions) {
      ChainedEncoder chained = canGrow() ? ChainedEncoder.find(request.table()).orElse(null) : null;
      if (chained == null) {
        return this::plan;
      }
      GrowingPlan growing = new GrowingPlan(this, chained, subtask);
      growing.resume(positions);
      return growing;
    }
  }

  private final IngestRequest request;
  private final ChainedEncoder encoder;
  private final int subtask;
  private final Map<RowType, Schema> schemas = new HashMap<>();
  private final Map<String, String> unsent = new HashMap<>();
  private IngestPlan plan;

  /** That of the rows which the encoder expects. */
  private IngestPlan encoded;

  private GrowingPlan(Seed seed, ChainedEncoder encoder, int subtask) {
    this.request = seed.request();
    this.encoder = encoder;
    this.subtask = subtask;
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
      encoder.expectRowsOf(made.type(), requireNonNull(schemas.get(made.type())));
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
    Notes notes = new Notes();
    IngestPlan stored = planFor(AvroSchemas.toRowType(table.schema()));
    RowType type =
        new ColumnGrowth(stored.type(), plan.columnFormats(), stored.allowed())
            .toHold(input, plan.input(), notes);
    if (plan.allowed().columns() == AllowedChanges.Columns.OPEN) {
      SchemaFinder finder =
          new SchemaFinder(request, plan.input(), plan.columnFormats(), plan.deleteField(), notes);
      type = finder.extend(type, input);
      if (!finder.columnFormats().equals(plan.columnFormats())) {
        throw misfit;
      }
    }
    if (type.equals(plan.type())) {
      throw misfit;
    }
    IngestPlan next = planFor(type);
    // Input that cannot be loaded must not add columns for good.
    IngestPlanner.preview(input, next, Long.MAX_VALUE, new Notes());
    Schema schema =
        ExistingTable.reconcile(
                request.table(),
                table,
                next.sinkSettings(request).definition(),
                SchemaEvolution.Source.WRITER)
            .table()
            .schema();
    if (encoder.grow(table.schema(), schema) != CommitSession.Growth.DONE) {
      return false;
    }
    notes.lines.forEach(line -> LOG.warn("{}", line));
    type.getFieldNames().stream()
        .skip(stored.type().getFieldCount())
        .forEach(column -> unsent.putAll(Findings.positionOfInferred(column)));
    unsent.put(SCHEMA + subtask, schema.toString());
    goOver(next, schema);
    return true;
  }

  /** What earlier runs have left is no wider than the table was when this one was planned. */
  private void resume(Map<String, String> positions) {
    for (Map.Entry<String, String> position : positions.entrySet()) {
      if (position.getKey().startsWith(SCHEMA)) {
        Schema grown = Schemas.parseRecord(position.getValue());
        Schema own = requireNonNull(schemas.get(plan.type()));
        if (!grown.equals(own) && Values.leadsTo(own, grown)) {
          goOver(planFor(AvroSchemas.toRowType(grown)), grown);
        }
      }
    }
  }

  private void goOver(IngestPlan next, Schema schema) {
    schemas.put(next.type(), schema);
    plan = next;
  }

  private IngestPlan planFor(RowType type) {
    return plan.withType(type, request.fillsEveryColumn());
  }

  private TableDefinition readTable() throws IOException {
    return Tables.definitionToWrite(request.table().open()).orElseThrow();
  }

  /** Keeps what is said about a plan until the table has taken it. */
  private static final class Notes implements Reporter {
    final List<String> lines = new ArrayList<>();

    @Override
    public void message(String text) {
      lines.add(text);
    }

    @Override
    public void progress(Supplier<String> text) {}

    @Override
    public void result(String line) {
      lines.add(line);
    }
  }
}
