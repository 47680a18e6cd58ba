package io.lake.replicate.model;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A column that the log sends.
 *
 * @param id what it keeps when it is renamed; its name if the database has nothing else
 * @param declared its type in the database's own terms
 * @param type null if it is left out
 * @param stamp changes when a statement alters the column
 * @param fill the text of its value in the rows from before it was added; null for null
 * @param knowsFill false if that differs by row, or is unknown
 */
public record SourceColumn(
    String id,
    String name,
    String declared,
    @Nullable ValueType type,
    String stamp,
    @Nullable String fill,
    boolean knowsFill) {
  public SourceColumn {
    // Shapes are stored, and a column that is left out must leave no value in the warehouse.
    fill = type == null ? null : fill;
  }

  public ValueType storedAs() {
    return requireNonNull(type);
  }

  /** For a database whose ids are names. */
  SourceColumn withId(String id) {
    return new SourceColumn(id, name, declared, type, stamp, fill, knowsFill);
  }
}
