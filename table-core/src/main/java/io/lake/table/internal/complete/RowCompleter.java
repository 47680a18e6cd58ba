package io.lake.table.internal.complete;

import io.lake.LakeException;
import io.lake.table.internal.datum.ColumnMapping;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.key.Defaults;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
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
  private final JobSchemas schemas;
  private final Intent intent;
  private final Rejections rejections;
  private TableDefinition table;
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
    this.schemas = new JobSchemas(schema, intent);
    this.intent = intent;
    this.rejections = rejections;
    this.table = rows.table();
    this.merger = new RowMerger(table, schema, intent);
  }

  @Override
  public void learn(int schemaNumber, Schema schema) throws IOException {
    rows.followSchema();
    schemas.add(schemaNumber, schema);
    renewMerger();
  }

  @Override
  public boolean takes(Change upsert) {
    return merger().takes(upsert) || schemas.isOlder(upsert);
  }

  @Override
  public @Nullable Change complete(Change sent, @Nullable FileGroupId group, boolean late)
      throws IOException {
    Change upsert = schemas.upgraded(sent);
    List<String> gaps = group == null || late ? List.of() : schemas.gapsInDoubt(sent);
    if (!gaps.isEmpty()) {
      Map<String, @Nullable Object> values = merger().valuesOf(upsert);
      gaps.forEach(column -> values.remove(column, null));
      rejections.reject(values, upsert, refusalOfGaps(upsert, gaps));
      return null;
    }
    // Rows are unreadable only while a new column has had no value but its default.
    Bytes stored =
        group != null && rows.isReadable() && merger().needsRow(upsert, late)
            ? rows.get(upsert, group)
            : null;
    try {
      return merger().merge(upsert, stored, late);
    } catch (LakeException e) {
      rejections.reject(merger.valuesOf(upsert), upsert, e);
      return null;
    }
  }

  @Override
  public Set<String> keptBy(Change change) {
    return merger().keptBy(schemas.upgraded(change));
  }

  @Override
  public @Nullable Change amend(
      Change sent, FileGroupId group, Set<String> columns, Set<String> doubted) throws IOException {
    Change older = schemas.upgraded(sent);
    Bytes stored = rows.get(older, group);
    try {
      return merger().amend(older, stored, columns, doubted);
    } catch (LakeException e) {
      rejections.reject(merger.valuesOf(older), older, e);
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
      Schema known = mapping.knownPart();
      replay =
          new Replay(
              new Projection(table.schema(), known), new RowMerger(table, known, Intent.UPDATE));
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
      renewMerger();
    }
    return merger;
  }

  private void renewMerger() {
    table = rows.table();
    merger = new RowMerger(table, schemas.newest(), intent);
    replay = null;
  }

  private static LakeException refusalOfGaps(Change upsert, List<String> columns) {
    return new LakeException(
        "The record with key %s leaves out all or part of %s, which may mean null or unchanged, and its key is stored. Send the whole row, or store null there with --fill-null '*'. To keep the stored values of whole columns, give --partial."
            .formatted(
                Text.quote(upsert.key().toString()),
                columns.stream().map(Text::quote).collect(Collectors.joining(", "))));
  }
}
