package io.lake.flink.internal.plan;

import static io.lake.flink.internal.plan.Upstream.is;

import io.lake.flink.internal.reflect.FlinkInternals;
import java.io.Serializable;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.data.RowData;

/**
 * The old rows of a query's updates. Flink drops them where it takes the query's key for the
 * table's. A sink that asked for them would also make it keep every row of an upsert source in
 * state, so they are turned back on in the planned job.
 *
 * <p>Another sink that shares such a step gets them too, as it does whenever Flink itself needs
 * them for one of the two.
 */
final class BeforeImages {
  /** Steps that pass a retraction on, whether or not Flink planned for any. */
  private static final Pattern PASSING =
      Pattern.compile(
          "Calc|Correlate|LookupJoin|Join|MultiJoin|TemporalJoin|SinkMaterializer|ConstraintEnforcer|StreamRecordTimestampInserter|MiniBatchAssigner|WatermarkAssigner");

  private static final Pattern RESULTS = Pattern.compile("\\w*(GroupAggregate|Rank|Limit)");
  private static final Pattern INFERRING = Pattern.compile("ChangelogNormalize|Deduplicate");
  private static final String SWITCH = "generateUpdateBefore";

  /** The steps whose changes reach the sink, and which do not just pass on those of others. */
  private final Set<Transformation<?>> origins = new HashSet<>();

  private final Set<Transformation<?>> between = new HashSet<>();

  BeforeImages(Transformation<?> last) {
    walk(last);
  }

  /** Keeps those of the sources, by which an update that changes the key deletes the old one. */
  void keepThoseOfSources() {
    origins.stream()
        .filter(step -> Upstream.operator(step).equals("DropUpdateBefore"))
        .flatMap(step -> FlinkInternals.operatorOf(step).stream())
        .forEach(filter -> FlinkInternals.set(filter, "userFunction", new KeepAll()));
  }

  /** Has aggregates and top-N emit theirs, which changes nothing in their state. */
  void keepThoseOfResults() {
    origins.stream()
        .filter(step -> is(step, RESULTS))
        .flatMap(step -> FlinkInternals.operatorOf(step).stream())
        .flatMap(operator -> FlinkInternals.partsOf(operator, Serializable.class).stream())
        .filter(part -> FlinkInternals.has(part, SWITCH))
        .forEach(function -> FlinkInternals.set(function, SWITCH, true));
  }

  boolean areInferred() {
    return origins.stream().anyMatch(step -> is(step, INFERRING));
  }

  /** Outer joins send updates so, and so does an aggregate when a group's only row changes. */
  boolean mayComeAsDeletes() {
    return origins.stream().anyMatch(BeforeImages::isRunningResult)
        || between.stream().anyMatch(Upstream::isOuterOrAntiJoin);
  }

  boolean areOfRunningResults() {
    return origins.stream().allMatch(BeforeImages::isRunningResult);
  }

  /** A top-N of inserts only picks among a source's rows, which may be late. */
  private static boolean isRunningResult(Transformation<?> step) {
    return is(step, RESULTS) && !Upstream.description(step).contains("AppendFastStrategy");
  }

  private void walk(Transformation<?> step) {
    if (!(step instanceof PartitionTransformation
        || step instanceof UnionTransformation
        || is(step, PASSING))) {
      origins.add(step);
    } else if (between.add(step)) {
      // A retraction in a temporal join's table would hide the version before it.
      boolean temporal = Upstream.operator(step).equals("TemporalJoin");
      (temporal ? step.getInputs().subList(0, 1) : step.getInputs()).forEach(this::walk);
    }
  }

  private static final class KeepAll implements FilterFunction<RowData> {
    private static final long serialVersionUID = 1L;

    @Override
    public boolean filter(RowData row) {
      return true;
    }
  }
}
