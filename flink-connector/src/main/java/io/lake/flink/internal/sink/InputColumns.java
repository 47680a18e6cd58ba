package io.lake.flink.internal.sink;

import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.Serializable;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;

/**
 * Which of a table's columns one stream of rows sets.
 *
 * @param type that of the rows, which may lack some of the table's columns
 * @param leftOut columns of the type that the rows only have a null in, as they do not set them
 * @param retracts whether a {@code -U} or a {@code -D} takes back just its own values, and does not
 *     delete its key
 * @param keepsOrdering whether the rows are stored ones, whose ordering field is as it was and may
 *     be null
 */
public record InputColumns(
    RowType type, Set<String> leftOut, boolean retracts, boolean keepsOrdering)
    implements Serializable {
  /** For whole rows, whose deletes remove their keys. */
  public static InputColumns of(RowType type) {
    return new InputColumns(type, Set.of(), false, false);
  }

  /**
   * For a changelog that sets some of a table's columns.
   *
   * @param shares whether other streams set the rest
   */
  public static InputColumns ofChanges(
      RowType type, Set<String> leftOut, boolean shares, TableDefinition table) {
    InputColumns input = new InputColumns(type, Set.copyOf(leftOut), false, false);
    return new InputColumns(
        type,
        input.leftOut,
        !table.isAppendOnly() && (shares || input.accumulatesIn(table)),
        false);
  }

  /** Whether its rows are inputs to a key's result, and not the key's states. */
  public boolean accumulatesIn(TableDefinition table) {
    return ColumnRule.accumulates(Schemas.project(table.schema(), given()));
  }

  public BitSet leftOutPositions() {
    BitSet positions = new BitSet();
    leftOut.forEach(name -> positions.set(type.getFieldIndex(name)));
    return positions;
  }

  List<String> given() {
    return type.getFieldNames().stream().filter(name -> !leftOut.contains(name)).toList();
  }

  /** What the writers must know of such rows, if they are encoded in this definition's schema. */
  Set<Intent.Trait> traits(TableDefinition rows) {
    Set<Intent.Trait> traits = EnumSet.noneOf(Intent.Trait.class);
    if (retracts || given().size() < rows.schema().getFields().size()) {
      traits.add(Intent.Trait.PARTIAL_ROWS);
    }
    if (rows.orderingField() != null && !given().contains(rows.orderingField())) {
      traits.add(Intent.Trait.UNORDERED_ROWS);
    }
    return traits;
  }
}
