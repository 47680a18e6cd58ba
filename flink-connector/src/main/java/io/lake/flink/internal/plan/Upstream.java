package io.lake.flink.internal.plan;

import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.sink.JobChecks;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/**
 * A step of a job, with all that feed it. Flink tells a sink nothing about its query, so SQL's
 * operators are known by their descriptions, which are those that {@code EXPLAIN} prints.
 */
record Upstream(List<Transformation<?>> steps) {
  private static final Pattern OPERATOR =
      Pattern.compile("(?:\\[\\d+]:)?(\\w+(?=[(\\[])|DropUpdateBefore$)");
  private static final Pattern REVISING =
      Pattern.compile("\\w*(Aggregate|Rank|Limit|Deduplicate)|Sort|ProcessTableFunction");
  private static final Pattern OUTER_OR_ANTI =
      Pattern.compile("joinTypes?=\\[[^]]*(Outer|Anti|LEFT|RIGHT|FULL|ANTI)");

  private static final Pattern LEFT_DRIVES = Pattern.compile("joinType=\\[(Inner|Left)");
  private static final Pattern RIGHT_DRIVES = Pattern.compile("joinType=\\[(Inner|Right)");

  /** How the classes of Flink's changelog formats begin. */
  private static final Pattern CHANGE_FORMAT = Pattern.compile("Debezium|Canal|Maxwell|Ogg");

  /** These emit both halves of an update in one call, however they were fed. */
  private static final Pattern PAIRING =
      Pattern.compile("\\w*(Aggregate|Rank|Limit|Deduplicate)|ChangelogNormalize|Values");

  /**
   * These pass on what they are given before the next barrier, which an asynchronous step need not.
   */
  private static final Pattern PROMPT =
      Pattern.compile(
          "Calc|Correlate|Expand|Join|MultiJoin|SinkMaterializer|ConstraintEnforcer|StreamRecordTimestampInserter|MiniBatchAssigner|WatermarkAssigner");

  /**
   * Whether no aligned barrier can come between the halves of an update. A source may emit them one
   * at a time.
   */
  static boolean keepsUpdatesWhole(Transformation<?> step) {
    boolean passesOn =
        step instanceof PartitionTransformation
            || step instanceof UnionTransformation
            || is(step, PROMPT);
    return is(step, PAIRING)
        || (passesOn && step.getInputs().stream().allMatch(Upstream::keepsUpdatesWhole));
  }

  static Upstream of(Transformation<?> last) {
    return new Upstream(last.getTransitivePredecessors().stream().distinct().toList());
  }

  boolean isBounded() {
    return steps.stream().noneMatch(JobChecks::isUnboundedSource);
  }

  /**
   * Whether a step may take back a row of its own, as opposed to passing on a source's change.
   *
   * @param key the columns of the last step that are the table's key
   */
  static boolean revisesItsRows(Transformation<?> last, int[] key) {
    Set<Transformation<?>> racing = new HashSet<>();
    addRacingSteps(last, racing);
    List<Transformation<?>> joins = racing.stream().filter(Upstream::isOuterOrAntiJoin).toList();
    return racing.stream()
            .anyMatch(
                step -> is(step, REVISING) || description(step).contains("joinType=[LeftSemiJoin]"))
        || (!joins.isEmpty() && !enrichesChanges(last, key, joins));
  }

  /** Leaves out each {@link OrderedJoin}, and the steps that end before it emits a row. */
  private static void addRacingSteps(Transformation<?> step, Set<Transformation<?>> racing) {
    int changes = OrderedJoin.changingInput(step);
    if (changes != OrderedJoin.NONE) {
      addRacingSteps(step.getInputs().get(changes), racing);
    } else if (racing.add(step)) {
      step.getInputs().forEach(input -> addRacingSteps(input, racing));
    }
  }

  /** Whether a join never puts nulls in the place of this input's row, nor only looks it up. */
  static boolean drives(Transformation<?> join, int input) {
    return (input == 0 ? LEFT_DRIVES : RIGHT_DRIVES).matcher(description(join)).find();
  }

  /** Whether every change is one of a single source's, so that none overtakes another. */
  boolean onlyPassesChangesOn() {
    return steps.stream().noneMatch(step -> step.getInputs().size() > 1 || is(step, REVISING));
  }

  /**
   * Whether these outer joins only add columns to a source's changes. With no filter behind it,
   * such a join replaces each row that it takes back by one of the same key, so a row that ends up
   * deleted was deleted by the source.
   */
  private static boolean enrichesChanges(
      Transformation<?> last, int[] key, List<Transformation<?>> joins) {
    Predicate<Transformation<?>> isBehindJoins =
        step -> !Collections.disjoint(step.getTransitivePredecessors(), joins);
    if (of(last).steps.stream().filter(isBehindJoins).anyMatch(step -> !keepsEveryRow(step))) {
      return false;
    }
    Transformation<?> step = last;
    int[] columns = key;
    while (isBehindJoins.test(step)) {
      int input = 0;
      if (operator(step).equals("Join")) {
        int left = ColumnOrigins.typeOf(step.getInputs().get(0)).orElseThrow().getFieldCount();
        int skipped = IntStream.of(columns).allMatch(at -> at < left) ? 0 : left;
        input = skipped == 0 ? 0 : 1;
        columns = IntStream.of(columns).map(at -> at - skipped).toArray();
        if (!drives(step, input)) {
          return false;
        }
      } else if (!(step instanceof PartitionTransformation)
          && !operator(step).equals("SinkMaterializer")) {
        columns = ColumnOrigins.before(step, columns);
      }
      if (IntStream.of(columns).anyMatch(at -> at < 0)) {
        return false;
      }
      step = step.getInputs().get(input);
    }
    return of(step).readsChanges();
  }

  private static boolean keepsEveryRow(Transformation<?> step) {
    return switch (operator(step)) {
      case "Calc" -> !description(step).contains("where=[");
      case "Join" -> description(step).contains("OuterJoin]");
      case "MultiJoin", "LookupJoin", "TemporalJoin", "Correlate" ->
          description(step).matches("(?s).*joinTypes?=\\[(LeftOuterJoin|LEFT)].*");
      default -> true;
    };
  }

  /** Whether a source is known to send updates and deletes. */
  boolean readsChanges() {
    return steps.stream().anyMatch(Upstream::isOfChanges);
  }

  private static boolean isOfChanges(Transformation<?> step) {
    return List.of("ChangelogNormalize", "DropUpdateBefore").contains(operator(step))
        || (step instanceof SourceTransformation<?, ?, ?> source
            && FlinkInternals.partsOf(source.getSource(), Serializable.class).stream()
                .anyMatch(
                    format ->
                        CHANGE_FORMAT.matcher(format.getClass().getSimpleName()).lookingAt()));
  }

  /** The joins that emit a row for want of a match, and take it back when the match arrives. */
  List<Transformation<?>> outerAndAntiJoins() {
    return steps.stream().filter(Upstream::isOuterOrAntiJoin).toList();
  }

  /**
   * Those joins, and the sum of 1 for each row of one side and -1 for each of the other that Flink
   * makes of EXCEPT ALL.
   */
  List<Transformation<?>> subtractions() {
    return steps.stream()
        .filter(step -> isOuterOrAntiJoin(step) || description(step).contains("sum_vcol_marker"))
        .toList();
  }

  static String description(Transformation<?> step) {
    return Objects.requireNonNullElse(step.getDescription(), step.getName());
  }

  static boolean isOuterOrAntiJoin(Transformation<?> step) {
    return List.of("Join", "MultiJoin").contains(operator(step))
        && OUTER_OR_ANTI.matcher(description(step)).find();
  }

  /** Whether a step is one of these operators of SQL. */
  static boolean is(Transformation<?> step, Pattern operators) {
    return operators.matcher(operator(step)).matches();
  }

  static String operator(Transformation<?> step) {
    Matcher start = OPERATOR.matcher(description(step));
    return start.lookingAt() ? start.group(1) : "";
  }
}
