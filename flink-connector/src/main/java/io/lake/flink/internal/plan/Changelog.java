package io.lake.flink.internal.plan;

import io.lake.flink.internal.plan.FinalAnswerOperator.Supersedes;
import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.OperatorFactory;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.table.spi.table.Intent;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Makes a streaming job's changes fit for a table that has rows already. */
public record Changelog(RowType type, SinkSettings sink) {

  /** Whether a retraction that has no second half by the next aligned barrier will get none. */
  public static boolean hasWholeUpdates(DataStream<RowData> rows) {
    return Upstream.keepsUpdatesWhole(rows.getTransformation());
  }

  /** Whether the query ends and may take back its own rows, so that only its last ones count. */
  public boolean hasFinalAnswer(DataStream<RowData> rows) {
    Transformation<?> last = rows.getTransformation();
    return Upstream.of(last).isBounded()
        && Upstream.revisesItsRows(
            last, identity().stream().mapToInt(type::getFieldIndex).toArray());
  }

  /**
   * Leaves out Flink's materializer, which would make one row of all those of a key that the table
   * is to merge.
   */
  public static DataStream<RowData> withoutMaterializer(DataStream<RowData> rows) {
    return Materializer.before(rows).map(Materializer::input).orElse(rows);
  }

  /** Whether Flink merges these changes by the declared primary key. */
  public static boolean isMaterialized(DataStream<RowData> rows) {
    return Materializer.before(rows).isPresent();
  }

  /**
   * Leaves out Flink's check of NOT NULL columns, which can only fail the job or drop a row unseen,
   * if it is the last step and checks nothing that the sink does not.
   */
  @SuppressWarnings("unchecked") // The step passes its input on.
  public static DataStream<RowData> withoutNotNullCheck(DataStream<RowData> rows) {
    Transformation<?> step = rows.getTransformation();
    if (FlinkInternals.classOf(step).equals("ConstraintEnforcer")
        && !(step.getName() + step.getDescription()).contains("LengthEnforcer")) {
      return new DataStream<>(
          rows.getExecutionEnvironment(), (Transformation<RowData>) step.getInputs().get(0));
    }
    return rows;
  }

  /**
   * For a query that may update its rows. One that ends gives its final answer, and any other gives
   * each update as one change.
   *
   * @param checkedKey the primary key, if Flink has made sure that the query or a materializer
   *     keeps it unique; otherwise none
   */
  public DataStream<RowData> settle(
      DataStream<RowData> rows, InputColumns columns, List<String> checkedKey, OwnReads reads) {
    Upstream query = Upstream.of(rows.getTransformation());
    BeforeImages images = new BeforeImages(rows.getTransformation());
    images.keepThoseOfSources();
    query.steps().forEach(OrderedJoin::install);
    UnseenDeletes.recover(rows.getTransformation(), type, identity(), sink);
    Optional<Materializer> any = Materializer.before(rows);
    any.filter(step -> !step.isTheDefault()).ifPresent(Materializer::passUnseenRetractions);
    if (sink.tuning().setsBadRowsAside()) {
      any.ifPresent(step -> step.keepRowsOfBadKeyChanges(columns, sink));
    }
    Optional<Materializer> planned = any.filter(Materializer::isTheDefault);
    if (!hasFinalAnswer(rows)) {
      if (isRanked()) {
        images.keepThoseOfResults();
      }
      return holdForLookups(planned.map(step -> keepingUpdates(step, query)).orElse(rows), reads);
    }
    if (planned.isPresent()) {
      Materializer.Settings original = planned.get().settings();
      return planned
          .get()
          .replaceWith(
              finalAnswer(
                  Supersedes.SAME_UPSERT_KEY, original.upsertKey(), original.expiry().isEnabled()));
    }
    // An outer join passes an update on as an insert.
    Supersedes supersedes =
        checkedKey.isEmpty() || query.outerAndAntiJoins().isEmpty()
            ? Supersedes.ALL_IF_UPDATE
            : Supersedes.ALL;
    return keyed(
        rows,
        checkedKey.isEmpty() ? identity() : checkedKey,
        "final-answer",
        finalAnswer(supersedes, new int[0], false));
  }

  /** What the sink must know about the changes that {@link #settle} makes of these rows. */
  public Set<Intent.Trait> traits(DataStream<RowData> rows) {
    BeforeImages images = new BeforeImages(rows.getTransformation());
    Set<Intent.Trait> traits = EnumSet.noneOf(Intent.Trait.class);
    if (images.areInferred()) {
      traits.add(Intent.Trait.INFERRED_BEFORE_IMAGES);
    }
    boolean split =
        images.mayComeAsDeletes()
            || Materializer.before(rows).filter(step -> !step.isTheDefault()).isPresent();
    // A delete and an insert are as good as an update, unless the insert can lose or be set aside.
    if (split && (isRanked() || sink.tuning().setsBadRowsAside())) {
      traits.add(Intent.Trait.SPLIT_UPDATES);
    }
    if (images.areOfRunningResults() && !hasFinalAnswer(rows)) {
      traits.add(Intent.Trait.RUNNING_RESULTS);
    }
    return traits;
  }

  /** Keeps a job that ends from looking up what its own checkpoints have committed. */
  public DataStream<RowData> holdForLookups(DataStream<RowData> rows, OwnReads reads) {
    StreamExecutionEnvironment job = rows.getExecutionEnvironment();
    if (!reads.looksUpUntilItEnds()
        || !job.getCheckpointConfig().isCheckpointingEnabled()
        || job.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)
            != RuntimeExecutionMode.STREAMING) {
      return rows;
    }
    // The rows may carry a column that is not the table's.
    RowType actual = RowTypeInformation.rowType(rows.getType()).orElse(type);
    return keyed(
        rows,
        sink.definition().isAppendOnly() ? type.getFieldNames() : sink.definition().keyFields(),
        "hold",
        new OperatorFactory<RowData, RowData>(
            HoldOperator.class,
            parameters -> new HoldOperator(parameters, new RowDataSerializer(actual), false)));
  }

  private boolean isRanked() {
    return sink.definition().orderingField() != null;
  }

  private DataStream<RowData> keepingUpdates(Materializer planned, Upstream query) {
    boolean ranked = isRanked();
    boolean inOrder = query.onlyPassesChangesOn();
    Materializer.Settings settings = planned.settings();
    return planned.replaceWith(
        new OperatorFactory<RowData, RowData>(
            MaterializeOperator.class,
            parameters -> new MaterializeOperator(parameters, settings, ranked, inOrder)));
  }

  private OperatorFactory<RowData, RowData> finalAnswer(
      Supersedes supersedes, int[] upsertKey, boolean timestamped) {
    FinalAnswerOperator.Settings settings =
        new FinalAnswerOperator.Settings(type, supersedes, upsertKey, timestamped);
    return new OperatorFactory<RowData, RowData>(
        FinalAnswerOperator.class, parameters -> new FinalAnswerOperator(parameters, settings));
  }

  private List<String> identity() {
    return Columns.identity(sink.definition());
  }

  private DataStream<RowData> keyed(
      DataStream<RowData> rows,
      List<String> key,
      String role,
      OperatorFactory<RowData, RowData> operator) {
    // A null in the key is for the sink to refuse or to set aside.
    RowType keyType =
        RowType.of(
            key.stream()
                .map(column -> type.getTypeAt(type.getFieldIndex(column)).copy(true))
                .toArray(LogicalType[]::new));

    return rows.keyBy(
            new BinaryKey(keyType, key.stream().mapToInt(type::getFieldIndex).toArray()),
            RowTypeInformation.of(keyType))
        .transform("Lake " + sink.definition().name() + ": " + role, rows.getType(), operator)
        .uid(sink.uid(role));
  }

  private static final class BinaryKey implements KeySelector<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final RowDataSerializer serializer;
    private final int[] columns;

    BinaryKey(RowType type, int[] columns) {
      this.serializer = new RowDataSerializer(type);
      this.columns = columns;
    }

    @Override
    public RowData getKey(RowData row) {
      RowData key = serializer.toBinaryRow(ProjectedRowData.from(columns).replaceRow(row)).copy();
      // The kind is among a binary row's bytes, and so part of its hash.
      key.setRowKind(RowKind.INSERT);
      return key;
    }
  }
}
