package io.lake.ingest;

import io.lake.LakeException;
import io.lake.flink.internal.sink.SinkPipeline;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Plans a run and lays out its job: the source, the optional query, and the sink.
 *
 * @param positions how far the table has read its inputs
 */
record IngestPipeline(
    IngestRequest request,
    @Nullable TableDefinition existing,
    Map<String, String> positions,
    Intent.@Nullable Basis basis,
    Input input,
    Findings findings,
    Reporter reporter) {
  void layOut(StreamExecutionEnvironment flink) throws IOException {
    String query = request.transform();
    if (query == null) {
      IngestPlan plan =
          planner(request, existing, input.samples(), input.marksDeletes()).plan(fedColumns());
      CountRows counter = new CountRows();
      counter.remember(remembered(plan));
      // A statement may add a column while the source is still quiet.
      counter.announce(fedColumns().including(plan.type().getFieldNames()));
      SingleOutputStreamOperator<RowData> rows =
          count(input.read(flink, seed(plan)), plan, counter);
      write(rows, plan, rows.getSideOutput(CountRows.POSITIONS));
    } else if (existing != null && input.isEmpty() && !request.source().isContinuous()) {
      // The query need not suit the files that were read before it. The job still runs the syncs.
      IngestPlan plan = planner(request.afterTransform(), existing, List.of(), false).plan();
      write(
          nothing(flink, plan.rowTypeInformation()),
          plan,
          nothing(flink, CountRows.POSITIONS.getTypeInfo()));
    } else {
      layOutTransform(flink, query);
    }
  }

  private void layOutTransform(StreamExecutionEnvironment flink, String query) throws IOException {
    boolean changes = input.marksDeletes();
    String typesName =
        "types:" + Objects.requireNonNullElse(request.source().id(), request.source().location());
    InputTypes types = new InputTypes(positions.getOrDefault(typesName, ""));
    IngestPlan inputPlan =
        planner(request.beforeTransform(changes), null, input.samples(), false).plan(types);
    CountRows counter = new CountRows();
    SingleOutputStreamOperator<RowData> read =
        count(input.read(flink, seed(inputPlan)), inputPlan, counter);
    Transform transform = new Transform(read, inputPlan, query);
    if (changes && !transform.hasColumn(Records.DELETED)) {
      throw new LakeException(
          "The source has deletes, which --transform would turn into rows. Add "
              + Records.DELETED
              + " to its SELECT list.");
    }
    boolean marked = changes && !request.key().isEmpty();
    IngestPlan plan =
        planner(request.afterTransform(), existing, List.of(transform.sample()), marked).plan();
    counter.remember(remembered(plan));
    counter.remember(Map.of(typesName, types.toString()));
    write(transform.rows(plan, changes), plan, read.getSideOutput(CountRows.POSITIONS));
  }

  private IngestPlanner planner(
      IngestRequest part,
      @Nullable TableDefinition table,
      List<? extends RecordSource> samples,
      boolean marksDeletes)
      throws IOException {
    return new IngestPlanner(
        part, table, request.identity(existing), samples, marksDeletes, findings, reporter);
  }

  private FedColumns fedColumns() {
    return new FedColumns(request, existing == null ? null : existing.schema(), positions);
  }

  private GrowingPlan.Seed seed(IngestPlan plan) {
    return new GrowingPlan.Seed(request, plan, UUID.randomUUID().toString());
  }

  private Map<String, String> remembered(IngestPlan plan) {
    Map<String, String> all = new HashMap<>(input.remembered());
    all.putAll(findings.toPositions());
    all.putAll(fedColumns().including(plan.type().getFieldNames()));
    // Set only once, since two runs that move the same position conflict.
    if (plan.input().readsChangeEvents() && !positions.containsKey(LogPosition.IN_USE)) {
      all.put(LogPosition.IN_USE, "1");
    }
    return all;
  }

  private static SingleOutputStreamOperator<RowData> count(
      DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> items,
      IngestPlan plan,
      CountRows counter) {
    return items
        .transform("Count rows", plan.rowTypeInformation(), new CountRows.Operator(counter))
        .uid("ingest-count")
        .setParallelism(items.getParallelism());
  }

  private static <T> DataStream<T> nothing(
      StreamExecutionEnvironment flink, TypeInformation<T> type) {
    return flink.fromSequence(0, 0).flatMap((Long number, Collector<T> out) -> {}, type);
  }

  private void write(
      DataStream<RowData> rows, IngestPlan plan, DataStream<Tuple2<String, String>> moves) {
    if (plan.key().isEmpty()) {
      reporter.message(
          existing == null
              ? "Note: with no --key, the new table is append-only. It keeps every row that it is given."
              : "Note: the table is append-only, so every row is added.");
    }
    SinkSettings sink = plan.sinkSettings(request, plan.type());
    // No barrier comes between an update's old row and its new one.
    Intent intent = sink.intent().withWholeUpdates(true).withInput(request.source().name());
    if (plan.input().readsChangeEvents()) {
      refuseGroups(sink.definition().schema());
      if (existing != null) {
        refuseGroups(existing.schema());
      }
      intent = intent.withTraits(Set.of(Intent.Trait.CHANGE_EVENTS));
      if (plan.input().setsBadRowsAside()) {
        intent = intent.with(Intent.Trait.SETS_BAD_ROWS_ASIDE);
      }
    }
    if (plan.partial()) {
      intent = intent.with(Intent.Trait.PARTIAL_ROWS);
    }
    if (request.growsAsItRuns() && request.addColumns()) {
      intent = intent.with(Intent.Trait.ADDS_COLUMNS);
    }
    SinkPipeline.attach(
        rows,
        plan.type(),
        sink.withIntent(basis == null ? intent : intent.reading(basis, true)),
        moves);
  }

  /** What a group holds depends on the deletes before it, and those may come in any order. */
  private void refuseGroups(Schema row) {
    for (Schema.Field column : row.getFields()) {
      String orderedBy = ColumnRule.of(column).orderedBy();
      if (orderedBy != null) {
        throw new LakeException(
            "Change events apply in the order of their database's log, but in the table at %s the column %s orders a group of columns. Write to a table with no groups, or feed this one with SQL."
                .formatted(request.table(), Text.quote(orderedBy)));
      }
    }
  }
}
