package io.lake.table.internal.complete;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.datum.ColumnMapping;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.key.Defaults;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Completes the upserts of one job or statement, through any change of the table's schema. Not
 * thread-safe.
 */
public final class RowCompleter implements RowWriter.Completer {
  /** Sets aside, or refuses, a row that cannot be completed. */
  public interface Rejections {
    void reject(Map<String, @Nullable Object> values, Change change, LakeException reason)
        throws IOException;
  }

  private final StoredRows rows;
  private final Map<Integer, Schema> schemas = new HashMap<>();
  private final Map<Integer, RowMerger> mergers = new HashMap<>();
  private final Intent intent;
  private final Rejections rejections;
  private TableDefinition table;

  /** The columns of all of the job's schemas together, and their merger. */
  private Schema known;

  private RowMerger merger;

  /**
   * For {@link #putBefore}: takes the stored row's columns that this writer knows, and puts them on
   * another row.
   */
  private record Replay(Projection known, RowMerger onto) {}

  private @Nullable Replay replay;

  /** Takes the schema and the intent as a {@link RowMerger} does. */
  public RowCompleter(StoredRows rows, Schema schema, Intent intent, Rejections rejections) {
    this.rows = rows;
    this.known = schema;
    this.intent = intent;
    this.rejections = rejections;
    this.table = rows.table();
    this.merger = new RowMerger(table, schema, intent);
  }

  @Override
  public void learn(int schemaNumber, Schema schema) throws IOException {
    rows.followSchema();
    schemas.putIfAbsent(0, known);
    schemas.put(schemaNumber, schema);
    known = ColumnHistory.withColumnsOf(known, schema, Schemas.columnNames(schema));
    renewMergers();
  }

  @Override
  public boolean takes(Change upsert) {
    return mergerOf(upsert).takes(upsert);
  }

  @Override
  public @Nullable Change complete(Change upsert, @Nullable FileGroupId group, boolean late)
      throws IOException {
    // Rows are unreadable only while a new column has had no value but its default.
    Bytes stored =
        group != null && rows.isReadable() && mergerOf(upsert).needsRow(upsert, late)
            ? rows.get(upsert, group)
            : null;
    try {
      return mergerOf(upsert).merge(upsert, stored, late);
    } catch (LakeException e) {
      rejections.reject(mergerOf(upsert).valuesOf(upsert), upsert, e);
      return null;
    }
  }

  @Override
  public Set<String> keptBy(Change change) {
    return mergerOf(change).keptBy(change);
  }

  @Override
  public @Nullable Change amend(
      Change older, FileGroupId group, Set<String> columns, Set<String> doubted)
      throws IOException {
    Bytes stored = rows.get(older, group);
    try {
      return mergerOf(older).amend(older, stored, columns, doubted);
    } catch (LakeException e) {
      rejections.reject(mergerOf(older).valuesOf(older), older, e);
      return null;
    }
  }

  @Override
  public boolean lacksColumns() {
    return merger().mapping().lacksAny();
  }

  @Override
  public @Nullable Change putBefore(Change earlier, FileGroupId group) throws IOException {
    TableDefinition ofEarlier = rows.table();
    Bytes stored = rows.get(earlier, group);
    ColumnMapping mapping = merger().mapping();
    if (replay == null) {
      Schema part = mapping.knownPart();
      replay =
          new Replay(
              new Projection(table.schema(), part), new RowMerger(table, part, Intent.UPDATE));
    }
    DatumOutput own = new DatumOutput();
    Change.write(
        own, earlier.hash(), earlier.key(), Bytes.NONE, Bytes.NONE, replay.known().apply(stored));
    Bytes below =
        earlier.isDelete()
            ? null
            : ofEarlier.equals(table)
                ? earlier.row()
                : Defaults.upgrade(ofEarlier.schema(), table.schema()).apply(earlier.row());
    return replay.onto().merge(new Change().wrap(own.view(new Bytes())), below, false);
  }

  @Override
  public void written(Change row) throws IOException {
    rows.written(row);
  }

  @SuppressWarnings(
      "ReferenceEquality") // It is asked for each row, and a new schema brings a new object.
  private RowMerger merger() {
    if (table != rows.table()) {
      renewMergers();
    }
    return merger;
  }

  /** Each of a job's tasks meets a new column in its own time, and leaves it alone until then. */
  private RowMerger mergerOf(Change change) {
    RowMerger ofAll = merger();
    return schemas.isEmpty() || change.isDelete()
        ? ofAll
        : mergers.computeIfAbsent(
            change.schemaNumber(),
            number -> new RowMerger(table, requireNonNull(schemas.get(number)), intent));
  }

  private void renewMergers() {
    table = rows.table();
    merger = new RowMerger(table, known, intent);
    mergers.clear();
    replay = null;
  }
}
