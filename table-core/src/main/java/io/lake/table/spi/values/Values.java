package io.lake.table.spi.values;

import io.lake.table.internal.complete.RowMerger;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.internal.key.ColumnValues;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.key.PathEscaping;
import io.lake.table.internal.key.Widenings;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Typed values, as Java objects, in Avro's encoding, and in the paths of partitions. */
public final class Values {
  /** How a path spells a null partition value. */
  public static final String NULL_PARTITION = PartitionPaths.DEFAULT_PARTITION;

  private Values() {}

  /** Decodes a row to the Java types of the public {@code Row}. */
  public static Map<String, @Nullable Object> readRecord(Schema record, DatumInput in) {
    return JavaValues.readRecord(record, in);
  }

  /** A value, or its text, as the Java type that the column has. Refuses one that does not fit. */
  public static Object coerce(Schema.Field column, Object value) {
    return ColumnValues.coerce(column, value);
  }

  /** Encodes a value of the column's Java type, with no union branch. */
  public static byte[] encode(Schema.Field column, Object value) {
    return ScalarValues.encode(column, value);
  }

  /** Turns rows of one schema into rows of another, each valid until the next. Not thread-safe. */
  public static UnaryOperator<Bytes> projection(Schema stored, Schema wanted) {
    return new Projection(stored, wanted)::apply;
  }

  /** Reads a column's value and appends bytes whose unsigned order is that of the values. */
  public static BiConsumer<DatumInput, DatumOutput> sortKey(Schema.Field column) {
    return new OrderingCodec(column)::encode;
  }

  /** Whether every {@link #sortKey} of the column takes exactly eight bytes. */
  public static boolean sortsInEightBytes(Schema.Field column) {
    return new OrderingCodec(column).isNarrow();
  }

  /** Whether a stored column of one simple type may take another. A nested one must stay alike. */
  public static boolean widens(Schema from, Schema to, boolean nested) {
    return nested ? Widenings.storedAlike(from, to) : Widenings.widensValue(from, to);
  }

  /** Why the key, partition and ordering columns cannot take their types in a wider schema. */
  public static List<String> objectionsToWidening(TableDefinition table, Schema wider) {
    return Widenings.objections(table, wider);
  }

  /** The values that a partition's path spells, by column. Refuses a path that spells none. */
  public static Map<String, @Nullable Object> ofPartition(TableDefinition table, String path) {
    return new PartitionPaths(table).valuesOf(path);
  }

  /** Takes the paths of a table's partitions apart into the text of each value. */
  public static Function<String, List<@Nullable String>> partitionTexts(TableDefinition table) {
    return new PartitionPaths(table)::texts;
  }

  /** Refuses the text of a value that cannot be one of its partition column. */
  public static void checkPartition(TableDefinition table, Map<String, String> values) {
    new PartitionPaths(table).requireValid(values);
  }

  /** Undoes Hive's escaping of a value in a path. */
  public static String unescape(String text) {
    return PathEscaping.unescape(text);
  }

  /** Refuses rules that the table's columns cannot have. */
  public static void checkRules(TableDefinition table) {
    RowMerger unused = new RowMerger(table, table.schema(), Intent.INSERT);
  }

  /**
   * The schema with one more column. If it takes the name of an earlier one, it does not take its
   * values.
   */
  public static Schema withColumn(Schema row, Schema.Field column) {
    return ColumnHistory.add(row, column);
  }

  /** What a column keeps when it is renamed, and no other column of its table has ever had. */
  public static String idOf(Schema.Field column) {
    return ColumnHistory.idOf(column);
  }

  /** A writer's row with some columns as the table has them, be they new, wider or renamed. */
  public static Schema withColumnsOf(Schema row, Schema table, Collection<String> names) {
    return ColumnHistory.withColumnsOf(row, table, names);
  }

  public static Schema withRenamedColumn(Schema row, String from, String to) {
    return ColumnHistory.rename(row, from, to);
  }

  public static Schema withDroppedColumn(Schema row, String name) {
    return ColumnHistory.drop(row, name);
  }

  /** The names that the schema's columns have given up, by being renamed or dropped. */
  public static List<String> formerNames(Schema row) {
    return ColumnHistory.retired(row).stream().map(Schemas::nameOf).toList();
  }
}
