package io.lake.ingest;

import io.lake.ingest.schema.FormatGuess;
import io.lake.ingest.schema.TextFormats;
import io.lake.ingest.schema.TypeGuess;
import io.lake.ingest.schema.Widening;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * How another plan may differ from this one, to take a record that does not fit.
 *
 * @param widening the columns that may get a wider type
 * @param identifying the key, partition and ordering columns, whose numbers must keep their digits
 * @param inferred the columns whose types nobody has chosen
 * @param seen the {@link Schemas#essenceOf} of each column of the input, once all of it is read
 * @param tried the kinds of misfit that planning again has not helped with
 * @param valueless columns of the input that need no place in the plan while they are null
 * @param leftAlone columns that the table had as the run started, and that the plan lacked then
 */
record AllowedChanges(
    Columns columns,
    List<String> widening,
    List<String> identifying,
    List<String> inferred,
    Set<String> seen,
    Set<MisfitException.Kind> tried,
    List<String> valueless,
    List<String> leftAlone)
    implements Serializable {
  /** Where the columns come from. */
  enum Columns {
    /** From {@code --schema}. */
    GIVEN,
    /** From the table alone. */
    STORED,
    /** From the input too. */
    OPEN
  }

  /**
   * The same for a plan that has grown.
   *
   * @param all its columns
   * @param alsoInferred some of those, which the table knows to be inferred
   */
  AllowedChanges withColumns(
      List<String> all, List<String> alsoInferred, Set<String> alsoValueless) {
    List<String> guessed = union(inferred, alsoInferred);
    return new AllowedChanges(
        columns,
        columns == Columns.OPEN ? all : guessed,
        identifying,
        guessed,
        seen,
        tried,
        union(valueless, alsoValueless),
        leftAlone);
  }

  private static List<String> union(List<String> some, Collection<String> others) {
    return Stream.concat(some.stream(), others.stream()).distinct().toList();
  }

  /**
   * The table may have gained the column since. One that may be another's new name is worth a look
   * at all input too, for the advice.
   */
  boolean allowsColumn(boolean mayBeRenamed) {
    return (columns != Columns.GIVEN || mayBeRenamed)
        && !tried.contains(MisfitException.Kind.COLUMN);
  }

  /**
   * Whether a value that its column has refused could fit with a wider type or its own spelling.
   */
  boolean allows(String column, LogicalType type, Object value, TextFormats formats) {
    if (tried.contains(MisfitException.Kind.VALUE)) {
      return false;
    }
    return makesGrow(column, type, value, formats)
        || (value instanceof String text
            && type.isAnyOf(LogicalTypeFamily.NUMERIC, LogicalTypeFamily.DATETIME)
            && FormatGuess.needsAnother(text, forColumn(type, formats)));
  }

  boolean makesGrow(String column, LogicalType type, Object value, TextFormats formats) {
    TypeGuess guess = new TypeGuess(forColumn(type, formats));
    guess.add(value, true, () -> "");
    return !grow(column, type, guess.exactType()).equals(type);
  }

  /** After whole numbers, {@code 1.200} may well be one too. */
  private static TextFormats forColumn(LogicalType type, TextFormats formats) {
    return Widening.isInteger(type) ? formats.withDoubt() : formats;
  }

  /** The stored type, changed as far as it may be to hold the values of another. */
  LogicalType grow(String column, LogicalType stored, LogicalType seen) {
    LogicalType wide = widening.contains(column) ? Widening.toHold(stored, seen) : stored;
    if (wide.is(LogicalTypeRoot.DECIMAL) && identifying.contains(column)) {
      return stored;
    }
    return columns == Columns.OPEN ? Widening.withFieldsOf(wide, seen) : wide;
  }
}
