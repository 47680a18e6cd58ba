package io.lake.flink.internal.tables;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.catalog.Warehouses;
import io.lake.flink.internal.convert.FromRow;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.sink.Failures;
import io.lake.flink.internal.sink.OperatorFactory;
import io.lake.flink.internal.sink.SinkOperator;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.Initializer;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Writes the tables that fall to its subtask. Each table's staged work waits in checkpointed state,
 * and is published when its checkpoint completes.
 */
public final class TablesOperator<T> extends SinkOperator<Void>
    implements OneInputStreamOperator<T, Void> {
  private static final long serialVersionUID = 1L;

  /** Rows of several types may reach one table, so each leaves alone the columns that it lacks. */
  private static final Intent INTENT =
      Intent.INSERT.with(Set.of(Intent.Trait.ENDLESS, Intent.Trait.PARTIAL_ROWS));

  /** What the user has said about the sink. */
  public record Plan<T>(
      TableLocation warehouse,
      Map<String, String> options,
      MapFunction<T, TableRoute> route,
      MapFunction<T, Row> row)
      implements Serializable {}

  private record Writer(
      OpenTable table, boolean setsAside, TableFiller.Input input, FromRow converter) {}

  private final Plan<T> plan;
  private final transient Map<String, OpenTable> open = new HashMap<>();
  private final transient Map<TableRoute, Writer> writers = new HashMap<>();

  /** The last state of each table, open or not. */
  private final transient Map<String, byte[]> sealed = new HashMap<>();

  /** A table's name, its state, and whether it was open and so may have work to publish. */
  private transient ListState<Tuple3<String, byte[], Boolean>> state;

  private transient @Nullable TableSet tables;
  private String lineage;
  private boolean finished;
  private long lastCheckpoint = Long.MAX_VALUE;

  private TablesOperator(StreamOperatorParameters<Void> parameters, Plan<T> plan) {
    super(parameters);
    this.plan = plan;
  }

  @SuppressWarnings("unchecked") // A class literal has no type arguments.
  public static <T> OperatorFactory<T, Void> factory(Plan<T> plan) {
    return new OperatorFactory<>(
        (Class<TablesOperator<T>>) (Class<?>) TablesOperator.class,
        parameters -> new TablesOperator<>(parameters, plan));
  }

  @Override
  @Initializer
  public void initializeState(StateInitializationContext context) throws Exception {
    OperatorStateStore store = context.getOperatorStateStore();
    state =
        store.getUnionListState(
            new ListStateDescriptor<>(
                "lake-tables-v1",
                Types.<Tuple3<String, byte[], Boolean>>TUPLE(
                    Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE), Types.BOOLEAN)));
    ListState<String> lineages =
        store.getUnionListState(new ListStateDescriptor<>("lake-lineage-v1", Types.STRING));
    Iterator<String> restored = lineages.get().iterator();
    lineage =
        restored.hasNext() ? restored.next() : environment().getJobID() + "/" + getOperatorID();
    lineages.update(List.of(lineage));
    tables = new TableSet("Flink job " + environment().getJobID(), writeToken(0), spillDirectory());
    TaskInfo task = getRuntimeContext().getTaskInfo();
    for (Tuple3<String, byte[], Boolean> table : state.get()) {
      if (TableSet.subtaskOf(table.f0, task.getNumberOfParallelSubtasks())
          == task.getIndexOfThisSubtask()) {
        sealed.put(table.f0, table.f1);
        if (table.f2) {
          recover(table.f0);
        }
      }
    }
  }

  @Override
  public void processElement(StreamRecord<T> element) throws Exception {
    TableRoute route = plan.route.map(element.getValue());
    try {
      Writer writer = writers.get(route);
      if (writer == null) {
        writer = writerOf(route);
        writers.put(route, writer);
      }
      write(writer, route, plan.row.map(element.getValue()));
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    for (OpenTable table : open.values()) {
      table.flush();
    }
    for (Map.Entry<String, OpenTable> table : open.entrySet()) {
      sealed.put(table.getKey(), table.getValue().seal(context.getCheckpointId(), Map.of()));
    }
    for (OpenTable table : open.values()) {
      if (table.isIdle()) {
        table.rest();
      }
    }
    open.values().removeIf(OpenTable::isClosed);
    writers.values().removeIf(writer -> writer.table.isClosed());
    state.update(
        sealed.entrySet().stream()
            .map(
                table ->
                    Tuple3.of(table.getKey(), table.getValue(), open.containsKey(table.getKey())))
            .toList());
    if (finished) {
      lastCheckpoint = Math.min(lastCheckpoint, context.getCheckpointId());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    boolean last = checkpointId >= lastCheckpoint;
    requireNonNull(tables).commit(List.copyOf(open.values()), checkpointId, last);
    if (last) {
      open.values().forEach(OpenTable::close);
      open.clear();
    }
  }

  @Override
  public void finish() throws Exception {
    for (OpenTable table : open.values()) {
      table.rows().flush(true);
    }
    finished = true;
  }

  @Override
  public void close() throws Exception {
    if (tables != null) {
      tables.close();
    }
    super.close();
  }

  private static void write(Writer writer, TableRoute route, Row row) throws Exception {
    TableFiller rows = writer.table.rows();
    RowData converted;
    try {
      converted = writer.converter.map(row);
    } catch (LakeException e) {
      if (!writer.setsAside) {
        throw new LakeException("Table " + Text.quote(route.name()) + ": " + e.getMessage(), e);
      }
      boolean delete = row.getKind() == RowKind.DELETE || row.getKind() == RowKind.UPDATE_BEFORE;
      GenericRowData key = new GenericRowData(row.getKind(), route.type().getFieldCount());
      writer.converter.salvage(row, key);
      rows.setAside(writer.input, Change.badRow(BadRows.line(row, route.type(), delete, e)), key);
      return;
    }
    rows.write(writer.input, converted, null);
  }

  /** Publishes what a restored checkpoint holds for a table that may get no more rows. */
  private void recover(String name) throws Exception {
    try {
      TableDefinition table =
          locationOf(name)
              .read(Tables::definitionToWrite)
              .orElseThrow(
                  () ->
                      new LakeException(
                          "There is no table at "
                              + Text.quote(locationOf(name).path())
                              + ", though the checkpoint was writing to one. Put the table back, or start without state and replay the input."));
      writerOf(
          new TableRoute(
              name,
              AvroSchemas.toRowType(table.schema()),
              table.keyFields(),
              table.partitionFields()));
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  private Writer writerOf(TableRoute route) throws Exception {
    TableLocation location = locationOf(route.name());
    SinkSettings declared =
        new SinkDeclaration(
                location,
                route.type(),
                route.key(),
                route.partitions(),
                OptionParser.parse(plan.options, LakeOptions.WRITE))
            .resolve(null);
    ExistingTable.Reconciled wanted =
        ExistingTable.reconcile(location, declared.definition(), SchemaEvolution.Source.WRITER);
    OpenTable table = open.get(route.name());
    if (table == null) {
      table =
          requireNonNull(tables)
              .open(
                  declared.withDefinition(wanted.table()).withIntent(INTENT),
                  lineage,
                  sealed.get(route.name()));
      open.put(route.name(), table);
    } else {
      table.widen(wanted.table().schema());
    }
    return new Writer(
        table,
        declared.tuning().setsBadRowsAside(),
        table.rows().inputOf(route.type(), wanted.rows()),
        new FromRow(route.type()));
  }

  private TableLocation locationOf(String name) {
    return Warehouses.locationOf(plan.warehouse, List.of(name.split("/", -1)));
  }
}
