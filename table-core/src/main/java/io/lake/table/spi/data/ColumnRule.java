package io.lake.table.spi.data;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How a column takes new values. The table's schema holds it, as properties of the column's field.
 *
 * @param orderedBy the column that orders this one's values in the place of the table's ordering
 *     field; null if there is none
 * @param defaultValue the text of what the column holds in a row that has never set it; null for
 *     null
 */
public record ColumnRule(Merge merge, @Nullable String orderedBy, @Nullable String defaultValue) {
  public static final ColumnRule NONE = new ColumnRule(Merge.LAST_VALUE, null, null);

  private static final String MERGE = "lake.merge";
  private static final String ORDERED_BY = "lake.ordered-by";
  private static final String DEFAULT = "lake.default";
  private static final String FIRST_ROW = "first-row";

  /** What a stored value and a new one make. All but the first pass over nulls. */
  public enum Merge {
    LAST_VALUE,
    LAST_NON_NULL,
    FIRST_VALUE,
    SUM,
    MIN,
    MAX;

    /** Empty if no function has this name. */
    public static Optional<Merge> named(String name) {
      return Stream.of(values()).filter(merge -> merge.toString().equalsIgnoreCase(name)).findAny();
    }

    /** Whether each row is one more input to the value, and not its new state. */
    public boolean accumulates() {
      return this != LAST_VALUE && this != LAST_NON_NULL;
    }

    /** As users and schemas spell it. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public static ColumnRule of(Schema.Field column) {
    String merge = column.getProp(MERGE);
    return new ColumnRule(
        merge == null
            ? Merge.LAST_VALUE
            : Merge.named(merge)
                .orElseThrow(
                    () ->
                        new LakeException(
                            "The column %s is merged by %s, which this Lake does not know. Use the Lake that made the table."
                                .formatted(Text.quote(Schemas.nameOf(column)), Text.quote(merge)))),
        column.getProp(ORDERED_BY),
        column.getProp(DEFAULT));
  }

  /** A copy of the field that has this rule and no other. */
  public Schema.Field applyTo(Schema.Field column) {
    Schema.Field ruled =
        Schemas.copy(column, column.name(), column.schema(), MERGE, ORDERED_BY, DEFAULT);
    if (merge != Merge.LAST_VALUE) {
      ruled.addProp(MERGE, merge.toString());
    }
    if (orderedBy != null) {
      ruled.addProp(ORDERED_BY, orderedBy);
    }
    if (defaultValue != null) {
      ruled.addProp(DEFAULT, defaultValue);
    }
    return ruled;
  }

  /** Whether a key keeps its first row, and passes over all later ones. */
  public static boolean keepsFirstRow(Schema row) {
    return FIRST_ROW.equals(row.getProp(MERGE));
  }

  public static Schema keepingFirstRow(Schema row) {
    return Schemas.withProperty(row, MERGE, FIRST_ROW);
  }

  /** Whether even a whole row does not simply replace the stored one. */
  public static boolean mergesRows(Schema row) {
    return keepsFirstRow(row)
        || row.getFields().stream()
            .map(ColumnRule::of)
            .anyMatch(rule -> rule.merge != Merge.LAST_VALUE || rule.orderedBy != null);
  }

  /** Whether rows that set these columns are inputs to a result, and not the states of a key. */
  public static boolean accumulates(Schema row) {
    return keepsFirstRow(row)
        || row.getFields().stream().anyMatch(column -> of(column).merge.accumulates());
  }
}
