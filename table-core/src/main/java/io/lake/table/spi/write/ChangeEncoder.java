package io.lake.table.spi.write;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.key.PathRules;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.TableDefinition;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Derives a row's key, partition path and ordering value, and packs them with it as a {@link
 * Change} that is valid until the next call. Not thread-safe.
 *
 * <p>In each method {@code offsets[i]} is the index in the backing array at which the value of
 * column {@code i} starts, after its union branch, or -1 if it is null or was not encoded.
 */
public final class ChangeEncoder {
  /** The size limit of an encoded row. */
  public static final int MAX_ROW_BYTES = 64 << 20;

  /** The size limit of an ordering value, which the index holds for every key. */
  public static final int MAX_ORDERING_BYTES = 4096;

  /** Hudi's readers take a row in which this column is true for a delete. */
  private static final String DELETE_MARKER = "_hoodie_is_deleted";

  private static final Bytes NOTHING = new Bytes();
  private static final BitSet NONE_OMITTED = new BitSet();

  private final TableDefinition table;

  /** Null if the table is append-only. */
  private final @Nullable RecordKeys keys;

  private final PartitionPaths partitions;
  private final boolean keysPerPartition;
  private final @Nullable OrderingCodec orderingCodec;
  private final int orderingColumn;
  private final int markerColumn;
  private final int[] partitionColumns;
  private final boolean firstRow;
  private final List<Schema.Field> unretractable;

  /** Columns whose presence shows that a delete carries the whole row, and so means its nulls. */
  private final int[] payloadColumns;

  private final DatumInput input = new DatumInput();
  private final DatumOutput orderingBytes = new DatumOutput();
  private final Bytes ordering = new Bytes();
  private final DatumOutput out = new DatumOutput();
  private final Bytes encoded = new Bytes();

  /** An encoder that knows no store, and so takes a partition path of any length. */
  public ChangeEncoder(TableDefinition table) {
    this(table, PathRules.NONE);
  }

  /** Refuses key, partition and ordering columns that cannot serve as such. */
  public ChangeEncoder(TableDefinition table, TableLocation location) {
    this(table, PathRules.of(location));
  }

  private ChangeEncoder(TableDefinition table, PathRules rules) {
    this.table = table;
    keys = table.isAppendOnly() ? null : new RecordKeys(table);
    partitions = new PartitionPaths(table, rules);
    keysPerPartition = table.indexScope() == TableDefinition.IndexScope.PARTITION;
    Schema schema = table.schema();
    String orderingField = table.orderingField();
    Schema.Field ordered = orderingField == null ? null : Schemas.column(schema, orderingField);
    if (ordered != null && table.droppedColumns().contains(orderingField)) {
      throw new LakeException(
          "The ordering column '"
              + orderingField
              + "' is a partition column, which 'drop.partition.columns' leaves out of the files. Order by another column, or keep the partition columns.");
    }
    orderingCodec = ordered == null ? null : new OrderingCodec(ordered);
    orderingColumn = ordered == null ? -1 : ordered.pos();
    Schema.Field marker = schema.getField(DELETE_MARKER);
    markerColumn = marker != null && isBoolean(marker) ? marker.pos() : -1;
    partitionColumns = positions(table.partitionFields());
    firstRow = ColumnRule.keepsFirstRow(schema);
    unretractable =
        schema.getFields().stream()
            .filter(
                column ->
                    ColumnRule.of(column).merge().accumulates()
                        && ColumnRule.of(column).merge() != ColumnRule.Merge.SUM)
            .toList();
    payloadColumns =
        schema.getFields().stream()
            .filter(field -> !table.keyFields().contains(Schemas.nameOf(field)))
            .filter(field -> !table.partitionFields().contains(Schemas.nameOf(field)))
            // A boolean may be the mark of a delete that has nothing else but its key.
            .filter(field -> field.pos() != orderingColumn && !isBoolean(field))
            .mapToInt(Schema.Field::pos)
            .toArray();
  }

  /** The positions, ascending, of the only columns that {@link #delete} looks at. */
  public int[] deleteColumns() {
    IntStream.Builder columns = IntStream.builder();
    Arrays.stream(positions(table.keyFields())).forEach(columns);
    if (orderingColumn >= 0) {
      columns.add(orderingColumn);
    }
    if (keysPerPartition) {
      Arrays.stream(partitionColumns).forEach(columns);
      if (Arrays.stream(partitionColumns).anyMatch(this::isNullable)) {
        Arrays.stream(payloadColumns).forEach(columns);
      }
    }
    return columns.build().distinct().sorted().toArray();
  }

  /** The positions of the only columns that {@link #identity} looks at. */
  public int[] identityColumns() {
    return IntStream.concat(
            Arrays.stream(positions(table.keyFields())),
            keysPerPartition ? Arrays.stream(partitionColumns) : IntStream.empty())
        .distinct()
        .toArray();
  }

  /** The hash of a whole row's key, which a row may have even if it is bad. Not if append-only. */
  public KeyHash identity(Bytes values, int[] offsets) {
    KeyHash hash = KeyHash.of(requireNonNull(keys).keyOf(values, offsets));
    return keysPerPartition ? hash.within(partitions.partitionOf(values, offsets).hash()) : hash;
  }

  /** Encodes an insert or an update. */
  public Bytes upsert(Bytes row, int[] offsets) {
    return encode(row, offsets, null, NONE_OMITTED);
  }

  /**
   * Encodes a row that leaves its key's other columns as they are.
   *
   * @param row a datum with no bytes for the omitted columns
   */
  public Bytes partial(Bytes row, int[] offsets, BitSet omitted, Change.Part part) {
    if (part == Change.Part.RETRACTS) {
      requireRetractable(omitted);
    }
    return encode(row, offsets, part, omitted);
  }

  private Bytes encode(Bytes row, int[] offsets, Change.@Nullable Part part, BitSet omitted) {
    if (markerColumn >= 0
        && offsets[markerColumn] >= 0
        && row.array()[offsets[markerColumn]] != 0) {
      return delete(row, offsets);
    }
    Bytes key = keys == null ? NOTHING : keys.keyOf(row, offsets);
    requireSize(row, key);
    boolean retracts = part == Change.Part.RETRACTS;
    if (orderingColumn >= 0
        && offsets[orderingColumn] < 0
        && !omitted.get(orderingColumn)
        && !retracts) {
      throw new LakeException(
          "The ordering column '"
              + table.orderingField()
              + "' is null in the row with key "
              + Text.quote(key.toString())
              + ", so the row's age is unknown. Give such rows a value, but leave it null in a delete that has only its key.");
    }
    KeyHash hash = KeyHash.of(key);
    Bytes path = NOTHING;
    if (part == null || tellsPartition(omitted, retracts)) {
      PartitionPaths.Partition partition = partitions.partitionOf(row, offsets);
      // A delete is spared this check, as it makes no directory.
      if (partition.refusal() != null) {
        throw new LakeException(partition.refusal());
      }
      hash = keysPerPartition ? hash.within(partition.hash()) : hash;
      path = partition.path();
    }
    out.clear();
    Change.write(out, hash, key, path, orderingOf(row, offsets, key), part == null ? row : null);
    if (part != null) {
      Change.appendPart(out, part, omitted, row);
    }
    return out.view(encoded);
  }

  /** Refuses a row that is past the limit. The key is empty if the table has none. */
  public static void requireSize(Bytes row, Bytes key) {
    if (row.length() > MAX_ROW_BYTES) {
      throw new LakeException(
          (key.length() == 0 ? "A row" : "The row with key " + Text.quote(key.toString()))
              + " takes "
              + row.length()
              + " bytes, and the limit is "
              + (MAX_ROW_BYTES >> 20)
              + " MB. Store large values elsewhere and keep a reference to them in the row.");
    }
  }

  /** If not, the writer finds the partition once the row is whole. */
  private boolean tellsPartition(BitSet omitted, boolean retracts) {
    for (int column : partitionColumns) {
      if (omitted.get(column)) {
        if (keysPerPartition && keys != null) {
          throw new LakeException(
              "A row leaves out the partition column '"
                  + Schemas.nameOf(table.schema().getFields().get(column))
                  + "'. Keys in this table are unique only within a partition, so every row must name one.");
        }
        return false;
      }
    }
    return keysPerPartition || !retracts;
  }

  private void requireRetractable(BitSet omitted) {
    String obstacle = firstRow ? "keeps the first row of each key" : null;
    for (Schema.Field column : unretractable) {
      if (!omitted.get(column.pos())) {
        obstacle =
            "merges " + Text.quote(Schemas.nameOf(column)) + " by " + ColumnRule.of(column).merge();
      }
    }
    if (obstacle != null) {
      throw new LakeException(
          "The input takes a row back (-U or -D), but the table "
              + Text.quote(table.name())
              + " "
              + obstacle
              + ", which cannot be undone. Send it inserts only, as a query in batch mode does. To remove a key, use DELETE or 'delete.field'.");
    }
  }

  /** Encodes a delete. One with no ordering value removes the key whatever it holds. */
  public Bytes delete(Bytes values, int[] offsets) {
    if (keys == null) {
      throw new LakeException(
          "The table "
              + Text.quote(table.name())
              + " has no key, so its rows cannot be updated or deleted. Send it inserts only, or write to a table that has a primary key.");
    }
    Bytes key = keys.keyOf(values, offsets);
    KeyHash hash = KeyHash.of(key);
    Bytes path = NOTHING;
    if (keysPerPartition) {
      requirePartition(offsets, key);
      PartitionPaths.Partition partition = partitions.partitionOf(values, offsets);
      hash = hash.within(partition.hash());
      path = partition.path();
    }
    out.clear();
    Change.write(out, hash, key, path, orderingOf(values, offsets, key), null);
    return out.view(encoded);
  }

  private @Nullable Bytes orderingOf(Bytes row, int[] offsets, Bytes key) {
    if (orderingCodec == null || offsets[orderingColumn] < 0) {
      return null;
    }
    int offset = offsets[orderingColumn];
    orderingBytes.clear();
    orderingCodec.encode(input.reset(row.array(), offset, row.end() - offset), orderingBytes);
    if (orderingBytes.size() > MAX_ORDERING_BYTES) {
      throw new LakeException(
          "The ordering column '"
              + table.orderingField()
              + "' takes "
              + orderingBytes.size()
              + " bytes in the row with key "
              + Text.quote(key.toString())
              + ", and the limit is "
              + MAX_ORDERING_BYTES
              + ". Order by a shorter column, such as a timestamp.");
    }
    return orderingBytes.view(ordering);
  }

  /** A null names the default partition only in a delete that plainly carries the whole row. */
  private void requirePartition(int[] offsets, Bytes key) {
    for (int column : partitionColumns) {
      if (offsets[column] < 0
          && !(isNullable(column)
              && Arrays.stream(payloadColumns).anyMatch(other -> offsets[other] >= 0))) {
        throw new LakeException(
            "The delete of key "
                + Text.quote(key.toString())
                + " has no value in the partition column '"
                + Schemas.nameOf(table.schema().getFields().get(column))
                + "'. Keys in this table are unique only within a partition, so a delete must name one. Send the whole row with each delete, or use a table with the global index scope.");
      }
    }
  }

  private boolean isNullable(int column) {
    return Schemas.isNullable(table.schema().getFields().get(column).schema());
  }

  private int[] positions(List<String> names) {
    return names.stream().mapToInt(name -> Schemas.column(table.schema(), name).pos()).toArray();
  }

  private static boolean isBoolean(Schema.Field field) {
    return Schemas.valueType(field.schema()).getType() == Schema.Type.BOOLEAN;
  }
}
