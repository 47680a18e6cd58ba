package io.lake.flink.internal.sink;

import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowAddress;
import io.lake.index.internal.UpdatePairs;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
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

  private static final Duration MERGE_POLL = Duration.ofMillis(100);

  private final transient ChangeOutput writers;
  private final transient UpdatePairs pairs;
  private final boolean keyed;

  /** Whether each row counts, so that none may cancel another here. */
  private final boolean accumulates;

  private final boolean carriers;
  private final SinkSettings settings;
  private final boolean splitUpdates;
  private final boolean insertsCreate;

  /**
   * Whether the rows are stored ones of an append-only table, each followed by its {@link
   * RowAddress}.
   */
  private final boolean addressed;

  /**
   * How the present rows are encoded.
   *
   * @param carried the table's columns of a {@link BadRows carrier} or an addressed row; null if
   *     the input has no others
   */
  private record Layout(
      int schemaNumber, int columns, RowChanges changes, @Nullable ProjectedRowData carried) {}

  private transient Layout layout;

  EncodeOperator(
      StreamOperatorParameters<Bytes> parameters,
      InputColumns input,
      boolean carriers,
      SinkSettings settings) {
    super(parameters);
    this.carriers = carriers;
    accumulates = input.retracts() && input.accumulatesIn(settings.definition());
    this.settings = settings;
    splitUpdates = settings.intent().has(Intent.Trait.SPLIT_UPDATES);
    insertsCreate = settings.intent().has(Intent.Trait.CHANGE_EVENTS);

    addressed = RowAddress.isNeeded(settings.definition(), settings.intent());
    layout = layoutOf(0, input, settings);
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
    new DirectCalls().register(settings.uid("encode"));
  }

  @Override
  public void close() throws Exception {
    ChainedEncoder.unregister(settings.uid("encode"));
    super.close();
  }

  @Override
  public void processElement(StreamRecord<RowData> element) {
    RowData row = element.getValue();
    RowKind kind = row.getRowKind();
    RowChanges changes = layout.changes();
    ProjectedRowData carried = layout.carried();
    int width = layout.columns();
    RowData columns = carried == null ? row : carried.replaceRow(row);
    if (addressed) {
      Bytes removal = RowAddress.removalOf(row, width);
      writers.add(removal);
      if (settings.intent().update()) {
        writers.add(Change.succeeding(removal, changes.encode(columns, RowKind.INSERT, null)));
      }
      return;
    }
    Bytes change =
        carried == null || row.isNullAt(width)
            ? changes.encode(columns, kind, carried == null ? null : BadRows.omissionsOf(row))
            : Change.badRow(row.getBinary(width));
    if (layout.schemaNumber() != 0 && !Change.isBadRow(change)) {
      change = Change.inSchema(change, layout.schemaNumber());
    }
    boolean annotated = carried != null && !Change.isBadRow(change);
    int position = width + BadRows.LOG_POSITION;
    int refusal = width + BadRows.REFUSAL;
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

  private Layout layoutOf(int schemaNumber, InputColumns rows, SinkSettings encoding) {
    int columns = rows.type().getFieldCount();
    return new Layout(
        schemaNumber,
        columns,
        new RowChanges(rows, encoding),
        carriers || addressed
            ? ProjectedRowData.from(IntStream.range(0, columns).toArray())
            : null);
  }

  private final class DirectCalls extends ChainedEncoder {
    @Override
    public void delete(RowData row) {
      pairs.add(layout.changes().encode(row, RowKind.DELETE, null));
    }

    @Override
    public Schema plannedSchema() {
      return settings.definition().schema();
    }

    @Override
    public CommitSession.Growth grow(Schema from, Schema to) throws IOException {
      Requests.Grow request = new Requests.Grow(epoch(), from, to);
      CommitSession.Growth outcome = owner().call(request);
      while (outcome == CommitSession.Growth.MERGING) {
        Threads.sleep(MERGE_POLL);
        outcome = owner().call(request);
      }
      return outcome;
    }

    @Override
    public void expectRowsOf(RowType type, Schema schema) throws IOException {
      layout =
          layoutOf(
              owner().call(new Requests.NumberOf(epoch(), schema)),
              InputColumns.of(type),
              settings.withDefinition(settings.definition().withSchema(schema)));
    }

    private long epoch() throws IOException {
      return owner().call(new Requests.Join(false)).epoch();
    }

    private OwnerClient owner() {
      return new OwnerClient(environment(), settings.uid("writer"));
    }
  }
}
