package io.lake.table.internal.complete;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.datum.Cells;
import io.lake.table.internal.datum.ColumnMapping;
import io.lake.table.internal.key.Widenings;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * The schemas in which one job's upserts come, by {@link Change#schemaNumber}. A job that adds
 * columns as it runs has several at once, as each of its tasks meets a new column in its own time.
 * An older upsert is brought into the newest schema, and so is treated as if its task had known the
 * columns and its record had left them out. Not thread-safe.
 */
final class JobSchemas {
  /**
   * @param known the part of the newest schema that the older one has
   */
  private record Upgrade(ColumnMapping mapping, Schema known) {}

  private final Map<Integer, Schema> byNumber = new HashMap<>();
  private final Map<Integer, Upgrade> upgrades = new HashMap<>();
  private final boolean gapsAreNull;
  private final boolean gapsAreKept;
  private Schema newest;
  private int newestNumber;

  JobSchemas(Schema planned, Intent intent) {
    newest = planned;
    byNumber.put(0, planned);
    boolean filled = intent.has(Intent.Trait.FILLS_NULL);
    gapsAreNull = filled || intent.has(Intent.Trait.CHANGE_EVENTS);
    gapsAreKept = !filled && intent.has(Intent.Trait.PARTIAL_ROWS);
  }

  Schema newest() {
    return newest;
  }

  /** Each schema is one that the table has had, so of any two, one leads to the other. */
  void add(int number, Schema schema) {
    byNumber.put(number, schema);
    if (Widenings.leadsTo(newest, schema)) {
      newest = schema;
      newestNumber = number;
      upgrades.clear();
    } else if (!Widenings.leadsTo(schema, newest)) {
      throw new IllegalStateException("The job's rows have both " + schema + " and " + newest);
    }
  }

  boolean isOlder(Change change) {
    return change.schemaNumber() != newestNumber && !change.isDelete();
  }

  /** The change in the newest schema. */
  Change upgraded(Change change) {
    if (!isOlder(change)) {
      return change;
    }
    ColumnMapping mapping = upgradeOf(change).mapping();
    Cells given = mapping.apply(change.row(), change.omitted(), null);
    DatumOutput values = new DatumOutput();
    BitSet omitted = new BitSet();
    for (Schema.Field column : newest.getFields()) {
      if (given.has(column.pos())) {
        given.copy(column.pos(), values);
      } else if (gapsAreKept || mapping.knows(column.pos())) {
        omitted.set(column.pos());
      } else {
        values.writeLong(1 - Schemas.valueBranch(column.schema()));
      }
    }
    return change.withRow(values.view(new Bytes()), omitted);
  }

  /**
   * The columns that an older upsert lacks, or lacks a field of, with no word on what that means.
   */
  List<String> gapsInDoubt(Change upsert) {
    if (!isOlder(upsert) || gapsAreNull) {
      return List.of();
    }
    Upgrade upgrade = upgradeOf(upsert);
    Cells given = upgrade.mapping().apply(upsert.row(), upsert.omitted(), null);
    return newest.getFields().stream()
        .filter(
            column -> {
              Schema.Field known = upgrade.known().getField(column.name());
              return known == null
                  ? !gapsAreKept
                  : given.hasValue(column.pos())
                      && Schemas.valueType(column.schema()).getType() == Schema.Type.RECORD
                      && !known.schema().equals(column.schema());
            })
        .map(Schemas::nameOf)
        .toList();
  }

  private Upgrade upgradeOf(Change upsert) {
    return upgrades.computeIfAbsent(
        upsert.schemaNumber(),
        number -> {
          ColumnMapping mapping = new ColumnMapping(requireNonNull(byNumber.get(number)), newest);
          return new Upgrade(mapping, mapping.knownPart());
        });
  }
}
