package io.lake.flink.internal.sink;

import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowAddress;
import io.lake.index.internal.UpdatePairs;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.flink.runtime.io.network.partition.consumer.InputGate;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Encodes each row once, before the shuffle. {@link UpdatePairs} joins adjacent {@code -U} and
 * {@code +U} rows.
 */
final class EncodeOperator extends SinkOperator<Bytes>
    implements OneInputStreamOperator<RowData, Bytes> {
  private static final long serialVersionUID = 1L;

  private final transient RowChanges changes;
  private final transient ChangeOutput writers;
  private final transient UpdatePairs pairs;
  private final boolean keyed;

  /** Whether each row counts, so that none may cancel another here. */
  private final boolean accumulates;

  private final RowType type;
  private final SinkSettings settings;
  private final boolean splitUpdates;
  private final boolean insertsCreate;

  /**
   * Whether the rows are stored ones of an append-only table, each followed by its {@link
   * RowAddress}.
   */
  private final boolean addressed;

  /**
   * The table's columns of a {@link BadRows carrier} or an addressed row; null if the input has no
   * others.
   */
  private final transient @Nullable ProjectedRowData carried;

  EncodeOperator(
      StreamOperatorParameters<Bytes> parameters,
      InputColumns input,
      boolean carriers,
      SinkSettings settings) {
    super(parameters);
    this.type = input.type();
    accumulates = input.retracts() && input.accumulatesIn(settings.definition());
    this.settings = settings;
    splitUpdates = settings.intent().has(Intent.Trait.SPLIT_UPDATES);
    insertsCreate = settings.intent().has(Intent.Trait.CHANGE_EVENTS);

    addressed = RowAddress.isNeeded(settings.definition(), settings.intent());
    carried =
        carriers || addressed
            ? ProjectedRowData.from(IntStream.range(0, type.getFieldCount()).toArray())
            : null;
    changes = new RowChanges(input, settings);
    keyed = !settings.definition().isAppendOnly();
    writers = new ChangeOutput(this, output, keyed);
    int channels =
        Arrays.stream(environment().getAllInputGates())
            .mapToInt(InputGate::getNumberOfInputChannels)
            .sum();
    pairs = new UpdatePairs(channels <= 1, () -> System.nanoTime() / 1_000_000, writers::add);
  }

  @Override
  public void open() throws Exception {
    super.open();
    DirectDeletes.receive(
        settings.uid("encode"), row -> pairs.add(changes.encode(row, RowKind.DELETE, null)));
  }

  @Override
  public void close() throws Exception {
    DirectDeletes.stopReceiving(settings.uid("encode"));
    super.close();
  }

  @Override
  public void processElement(StreamRecord<RowData> element) {
    RowData row = element.getValue();
    RowKind kind = row.getRowKind();
    RowData columns = carried == null ? row : carried.replaceRow(row);
    if (addressed) {
      Bytes removal = RowAddress.removalOf(row, type.getFieldCount());
      writers.add(removal);
      if (settings.intent().update()) {
        writers.add(Change.succeeding(removal, changes.encode(columns, RowKind.INSERT, null)));
      }
      return;
    }
    Bytes change =
        carried == null || row.isNullAt(type.getFieldCount())
            ? changes.encode(columns, kind, carried == null ? null : BadRows.omissionsOf(row))
            : Change.badRow(row.getBinary(type.getFieldCount()));
    boolean annotated = carried != null && !Change.isBadRow(change);
    int position = type.getFieldCount() + BadRows.LOG_POSITION;
    int refusal = type.getFieldCount() + BadRows.REFUSAL;
    if (carried != null && !row.isNullAt(position)) {
      change = positioned(change, row.getBinary(position));
    }
    if (annotated && !row.isNullAt(refusal)) {
      pairs.add(Change.unlessStored(change, row.getBinary(refusal)));
    } else if (accumulates) {
      pairs.add(change);
    } else if (keyed
        && (kind == RowKind.UPDATE_AFTER || (splitUpdates && kind == RowKind.INSERT))) {
      pairs.addAfter(Change.isBadRow(change) ? changes.badUpdate(change, columns) : change);
    } else if (kind == RowKind.UPDATE_BEFORE && !Change.isBadRow(change)) {
      pairs.addBefore(change);
    } else if (kind == RowKind.DELETE && splitUpdates && !Change.isBadRow(change)) {
      pairs.addBeforeOrDelete(change);
    } else {
      pairs.add(insertsCreate && kind == RowKind.INSERT ? Change.toCreation(change) : change);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    flush();
  }

  @Override
  public void finish() {
    flush();
  }

  private static Bytes positioned(Bytes change, byte[] position) {
    return Change.isBadRow(change)
        ? Change.badRow(BadRows.positioned(new Change().wrap(change).row().copy(), position))
        : Change.withLogPosition(change, position);
  }

  private void flush() {
    pairs.flush();
    writers.flush();
  }
}
