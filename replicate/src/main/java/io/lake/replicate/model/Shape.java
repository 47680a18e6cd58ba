package io.lake.replicate.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * A source table as its catalog shows it at one time. A replica stores the shape that its rows
 * have.
 *
 * @param id by which the log names the table
 * @param columns in the log's order
 * @param key empty if a row is known only by all of its values
 * @param omitsValues whether an update may leave out a large value that it has not changed
 * @param storage changes when the database rewrites the table
 * @param lastColumn the greatest id that a column has had, if ids are numbers; otherwise 0
 * @param relies facts that must stay true, or else rows have changed with no word in the log
 * @param suspects facts that must not become true, for the same reason
 */
public record Shape(
    String id,
    List<SourceColumn> columns,
    List<String> key,
    boolean omitsValues,
    String storage,
    int lastColumn,
    Set<String> relies,
    Set<String> suspects) {
  /**
   * The key of a replica whose source has none: the row's digest, and its number among equal rows.
   */
  public static final String ROW_ID = "_lake_row";

  /** The columns that the replica has. */
  public List<SourceColumn> kept() {
    return columns.stream().filter(column -> column.type() != null).toList();
  }

  public List<String> keptNames() {
    return kept().stream().map(SourceColumn::name).toList();
  }

  public List<String> replicaKey() {
    return key.isEmpty() ? List.of(ROW_ID) : key;
  }

  public RowType replicaType() {
    List<RowType.RowField> fields = new ArrayList<>();
    for (SourceColumn column : kept()) {
      fields.add(
          new RowType.RowField(
              column.name(), column.storedAs().inFlink().copy(!key.contains(column.name()))));
    }
    if (key.isEmpty()) {
      fields.add(new RowType.RowField(ROW_ID, VarCharType.STRING_TYPE.copy(false)));
    }
    return new RowType(false, fields);
  }

  /** The names and declared types of the columns, as a log may state them. */
  public List<String> signature() {
    return columns.stream().map(column -> column.name() + " " + column.declared()).toList();
  }

  /** The same, with the ids that columns have after a rename in a database whose ids are names. */
  public Shape withIds(Map<String, String> renames) {
    return new Shape(
        id,
        columns.stream()
            .map(column -> column.withId(renames.getOrDefault(column.id(), column.id())))
            .toList(),
        key,
        omitsValues,
        storage,
        lastColumn,
        relies,
        suspects);
  }

  /**
   * The values of the kept columns, in an array that also has room for a {@link #ROW_ID}.
   *
   * @param cells their texts in UTF-8
   */
  public static @Nullable Object[] valuesOf(List<SourceColumn> kept, byte[][] cells, int width) {
    @Nullable Object[] values = new Object[width];
    for (int i = 0; i < cells.length; i++) {
      if (cells[i] != null && cells[i] != RowBatch.UNSENT) {
        SourceColumn column = kept.get(i);
        String text = new String(cells[i], UTF_8);
        try {
          values[i] = column.storedAs().parse(text);
        } catch (IllegalArgumentException e) {
          throw new LakeException(
              "Column %s holds %s, which does not fit %s. Correct it in the source, or store the column with --as-text."
                  .formatted(
                      Text.quote(column.name()),
                      Text.quote(text),
                      column.storedAs().inFlink().asSummaryString()),
              e);
        }
      }
    }
    return values;
  }
}
