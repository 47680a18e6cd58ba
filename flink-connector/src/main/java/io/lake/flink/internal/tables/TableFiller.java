package io.lake.flink.internal.tables;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.sink.Appender;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.RowChanges;
import io.lake.flink.internal.sink.SinkMetrics;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.BadRows;
import io.lake.index.internal.StatementApplier;
import io.lake.index.internal.UpdateJoiner;
import io.lake.index.internal.Upserter;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Takes the rows of one table through its index and into its files. For the task's thread. */
public final class TableFiller implements AutoCloseable {
  /** Encodes rows of one type. */
  public record Input(RowChanges encoder, RowWriter.Completer completer) {}

  private record Keyed(Upserter index, UpdateJoiner updates, StatementApplier statements) {}

  final TableWriter files;
  private final SinkSettings settings;
  private final Supplier<TableWriter.Interval> interval;
  private final long epoch;
  private final Path spillDirectory;
  private final Appender appender;
  private final Change[] change = {new Change()};
  private @Nullable Keyed keyed;

  TableFiller(
      SinkSettings settings,
      TableWriter files,
      long epoch,
      Path spillDirectory,
      Supplier<TableWriter.Interval> interval) {
    this.epoch = epoch;
    this.spillDirectory = spillDirectory;
    this.settings = settings;
    this.files = files;
    this.interval = interval;
    this.appender = new Appender(files);
    files.count(appender.rowCounts(), settings.intent());
  }

  /** Loads the index from the table, since no checkpoint holds it. */
  private void load() throws Exception {
    TableDefinition table = settings.definition();
    if (table.isAppendOnly() || keyed != null) {
      return;
    }
    Intent intent = settings.intent();
    StoredKeys stored = files.storedKeys();
    Upserter index =
        new Upserter(
            table,
            settings.tuning().index(),
            intent,
            stored.hasLogPositions(),
            0,
            KeyHash.SHARDS - 1,
            null,
            files.rows(),
            spillDirectory);
    UpdateJoiner updates =
        new UpdateJoiner(index, files.rows(), intent, () -> System.nanoTime() / 1_000_000);
    keyed = new Keyed(index, updates, new StatementApplier(table, index, updates, files));
    files.count(SinkMetrics.rowCounts(index.stats()), intent);
    index.prepare(stored, epoch);
    updates.inherit(stored);
    index.load(intent.overwrite() == null ? stored : null);
  }

  /**
   * Prepares for rows of a type. The first call must come before the first commit, after which
   * table services delete files.
   *
   * @param rows the part of the table's schema that the type has
   */
  public Input inputOf(RowType type, Schema rows) throws Exception {
    load();
    TableDefinition table = settings.definition().withSchema(rows);
    return new Input(
        new RowChanges(
            InputColumns.ofChanges(type, Set.of(), false, table), settings.withDefinition(table)),
        files.completer(
            rows,
            settings.intent(),
            shard -> true,
            (values, partial, reason) -> {
              if (!settings.tuning().setsBadRowsAside()) {
                throw reason;
              }
              reject(values, partial, reason);
            }));
  }

  /**
   * Applies a row by its kind.
   *
   * @param omissions null unless it leaves out some of its type's columns
   */
  public void write(Input input, RowData row, BadRows.@Nullable Omissions omissions)
      throws Exception {
    RowKind kind = row.getRowKind();
    Bytes encoded = input.encoder.encode(row, kind, omissions);
    if (Change.isBadRow(encoded)) {
      setAside(input, encoded, row);
    } else if (kind == RowKind.UPDATE_BEFORE) {
      apply(input, Change.toRetraction(encoded, false));
    } else {
      apply(input, kind == RowKind.UPDATE_AFTER ? Change.toSecondHalf(encoded) : encoded);
    }
  }

  /** Keeps a bad row. If it is the new row of an update, the stored one stays. */
  void setAside(Input input, Bytes badRow, RowData row) throws Exception {
    open().setAside(change[0].wrap(badRow).row());
    if (keyed != null && row.getRowKind() == RowKind.UPDATE_AFTER) {
      Bytes cancellation = input.encoder.badUpdate(badRow, row);
      if (Change.isBadUpdate(cancellation)) {
        apply(input, cancellation);
      }
    }
  }

  private void apply(Input input, Bytes encoded) throws Exception {
    open();
    change[0].wrap(encoded);
    if (keyed == null) {
      appender.append(change, 1, input.completer);
    } else {
      keyed.index.completeWith(input.completer);
      keyed.updates.apply(change, 1);
    }
  }

  /** Whether a keyed table has a row with this one's key. */
  public boolean hasKeyOf(Input input, RowData row) throws Exception {
    open();
    return requireNonNull(keyed)
        .index
        .replacesRow(change[0].wrap(input.encoder.encode(row, RowKind.INSERT, null)));
  }

  /** Carries out an order about a statement, and returns its receipt once it is applied. */
  Optional<byte[]> obey(TableWriter.Order order, StatementApplier.Vote vote) throws Exception {
    if (!order.applies()) {
      if (keyed != null) {
        keyed.statements.expect(order);
      }
      return Optional.empty();
    }
    open();
    if (keyed == null) {
      appender.apply(order, true, this::reject);
    } else if (!keyed.statements.apply(order, this::reject, vote)) {
      return Optional.empty();
    }
    return Optional.of(files.receipt(order));
  }

  /** Starts to write the instant's last files. */
  void flush(boolean endOfInput) throws Exception {
    if (keyed != null) {
      if (keyed.updates.needsInstant()) {
        open();
      }
      if (endOfInput) {
        keyed.updates.endInput();
      } else {
        keyed.updates.beforeBarrier();
      }
    }
    files.rows().flush();
  }

  @Override
  public void close() {
    if (keyed != null) {
      keyed.index.close();
    }
    files.close();
  }

  private void reject(Map<String, @Nullable Object> values, Change partial, LakeException reason)
      throws IOException {
    open().setAside(Bytes.of(BadRows.lineOfPart(values, partial, reason)));
  }

  private RowWriter open() throws IOException {
    if (!files.rows().isOpen()) {
      files.begin(interval.get());
    }
    return files.rows();
  }
}
