package io.lake.replicate.model;

import io.lake.LakeException;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.spi.values.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;

/**
 * What has happened to a table between two of its shapes.
 *
 * @param needsCopy whether rows may have changed in a way that neither the log nor the catalog
 *     tells
 * @param renames new names by old ones
 * @param fills what stored rows hold in new columns, as Lake's defaults spell it
 */
public record ShapeChange(
    boolean needsCopy, Map<String, String> renames, Map<String, String> fills) {
  public static final ShapeChange UNKNOWN = new ShapeChange(true, Map.of(), Map.of());

  public static ShapeChange between(Shape before, Shape after) {
    if (!before.id().equals(after.id())) {
      return UNKNOWN;
    }
    Map<String, SourceColumn> gone = new HashMap<>();
    before.columns().forEach(column -> gone.put(column.id(), column));
    Map<String, String> renames = new HashMap<>();
    List<SourceColumn> added = new ArrayList<>();
    boolean altered = false;
    boolean uncovered = false;
    for (SourceColumn column : after.columns()) {
      SourceColumn old = gone.remove(column.id());
      altered |= old == null || !old.stamp().equals(column.stamp());
      if (old == null) {
        added.add(column);
      } else if (column.type() != null && old.type() == null) {
        uncovered = true;
      } else if (column.type() != null && !old.name().equals(column.name())) {
        renames.put(old.name(), column.name());
      }
    }
    if (!Collections.disjoint(renames.values(), before.keptNames())) {
      return UNKNOWN;
    }
    Map<String, String> fills = new HashMap<>();
    boolean needsCopy =
        uncovered
            || !added.stream().allMatch(column -> noteFill(column, fills))
            || (altered && !before.storage().equals(after.storage()))
            // The log tells columns only by name, so a row from in between could be taken for
            // either.
            || (!added.isEmpty() && !gone.isEmpty())
            || (after.lastColumn() > 0 && after.lastColumn() - before.lastColumn() != added.size())
            || !after.relies().containsAll(before.relies())
            || !before.suspects().containsAll(after.suspects())
            || !before.key().equals(after.key())
            || (after.key().isEmpty() && !before.replicaType().equals(after.replicaType()));
    return new ShapeChange(needsCopy, renames, fills);
  }

  /** Returns false if Lake cannot give stored rows their value in a new column. */
  private static boolean noteFill(SourceColumn column, Map<String, String> fills) {
    String fill = column.fill();
    if (column.type() == null || fill == null) {
      return column.type() == null || column.knowsFill();
    }
    try {
      Object value = column.storedAs().parse(fill);
      Schema row = AvroSchemas.of("row", RowType.of(column.storedAs().inFlink()));
      String text = value instanceof BigDecimal number ? number.toPlainString() : value.toString();
      if (column.knowsFill() && Values.coerce(row.getFields().get(0), text).equals(value)) {
        fills.put(column.name(), text);
        return true;
      }
      return false;
    } catch (IllegalArgumentException | LakeException noDefault) {
      return false;
    }
  }
}
