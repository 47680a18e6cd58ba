package io.lake.table.testing;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.spi.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/**
 * A seeded input, in batches of upserts, moves and deletes, with the table that a plain map makes
 * of it. Key 0 changes in every batch, so no two batches leave the same table.
 */
public final class Batches {
  public static final TableDefinition TABLE =
      TableDefinition.of(
          "t",
          EncodedRow.schema("id long, batch long, part string"),
          List.of("id"),
          List.of("part"),
          "batch");

  /** What a key holds. */
  public record Value(long batch, String part) {}

  /** A change to one key. */
  public record Update(long id, Value value, boolean delete) {}

  private static final int KEYS = 12;
  private static final int UPDATES_PER_BATCH = 5;

  /** The kinds of table. */
  public enum Kind {
    MERGE_ON_READ,
    COPY_ON_WRITE,
    APPEND_ONLY
  }

  private final long seed;
  private final Kind kind;
  private boolean newColumn;
  private boolean dropsPartitionColumns;

  public Batches(long seed) {
    this(seed, Kind.MERGE_ON_READ);
  }

  public Batches(long seed, Kind kind) {
    this.seed = seed;
    this.kind = kind;
  }

  /** The same input, for a table that has one more column. */
  public Batches withNewColumn() {
    Batches wider = new Batches(seed, kind);
    wider.newColumn = true;
    return wider;
  }

  /** The same input, for a table whose base files leave the partition column out. */
  public Batches withDroppedPartitionColumns() {
    Batches dropping = new Batches(seed, kind);
    dropping.dropsPartitionColumns = true;
    return dropping;
  }

  public TableDefinition table() {
    if (!newColumn) {
      return original().withDroppedPartitionColumns(dropsPartitionColumns);
    }
    Schema old = TABLE.schema();
    List<Schema.Field> fields = new ArrayList<>();
    old.getFields().forEach(field -> fields.add(new Schema.Field(field, field.schema())));
    fields.add(
        new Schema.Field(
            "added",
            Schema.createUnion(
                Schema.create(Schema.Type.NULL), Schema.create(Schema.Type.STRING))));
    return original()
        .withSchema(Schema.createRecord(old.getName(), null, old.getNamespace(), false, fields));
  }

  private TableDefinition original() {
    return switch (kind) {
      case MERGE_ON_READ -> TABLE;
      case COPY_ON_WRITE -> copyOnWrite(TABLE);
      case APPEND_ONLY ->
          copyOnWrite(TableDefinition.of("t", TABLE.schema(), List.of(), List.of("part"), null));
    };
  }

  private static TableDefinition copyOnWrite(TableDefinition table) {
    return new TableDefinition(
        table.name(),
        TableDefinition.Type.COPY_ON_WRITE,
        table.schema(),
        table.keyFields(),
        table.partitionFields(),
        table.orderingField(),
        table.indexScope(),
        table.hiveStyle(),
        table.escapePartitions(),
        table.dropPartitionColumns(),
        table.bareKey());
  }

  public List<Update> get(int batch) {
    if (kind == Kind.APPEND_ONLY) {
      // Every id is new, so a row that was appended twice shows as a doubled id.
      return IntStream.range(0, 3)
          .mapToObj(i -> new Update(3L * batch + i, new Value(batch, "p" + i % 2), false))
          .toList();
    }
    SplittableRandom random = new SplittableRandom(seed * 1_000_003 + batch);
    List<Update> updates = new ArrayList<>(List.of(new Update(0, new Value(batch, "p0"), false)));
    for (int i = 0; i < UPDATES_PER_BATCH; i++) {
      updates.add(
          new Update(
              1 + random.nextInt(KEYS),
              new Value(batch, "p" + random.nextInt(2)),
              random.nextInt(4) == 0));
    }
    return updates;
  }

  /** The table after so many batches. */
  public Map<Long, Value> after(int batches) {
    Map<Long, Value> model = new TreeMap<>();
    for (int batch = 0; batch < batches; batch++) {
      for (Update update : get(batch)) {
        model.compute(update.id(), (id, old) -> update.delete() ? null : update.value());
      }
    }
    return model;
  }

  /** How many batches these rows say that the table has. */
  public static int countIn(Map<Long, Value> rows) {
    return (int) rows.values().stream().mapToLong(Value::batch).max().orElse(-1) + 1;
  }
}
