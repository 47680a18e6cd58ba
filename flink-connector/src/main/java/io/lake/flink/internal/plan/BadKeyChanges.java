package io.lake.flink.internal.plan;

import io.lake.LakeException;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.RowEncoder;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.util.BitSet;
import java.util.Objects;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Drops the old row of an update that changes the key, if the sink will set the new row aside. The
 * sink cannot, as a materializer's shuffle takes the two to different tasks.
 */
final class BadKeyChanges implements InterceptedOperator.Gate {
  private final OneInputStreamOperator<RowData, RowData> next;
  private final RowDataSerializer serializer;
  private final RowEncoder rows;
  private final ChangeEncoder changes;
  private final int[] identityColumns;
  private final BitSet leftOut;
  private @Nullable StreamRecord<RowData> before;

  BadKeyChanges(
      OneInputStreamOperator<RowData, RowData> next, InputColumns input, SinkSettings sink) {
    RowType type = input.type();
    leftOut = input.leftOutPositions();
    this.next = next;
    serializer = new RowDataSerializer(type);
    rows = new RowEncoder(type, sink.definition().schema());
    changes = new ChangeEncoder(sink.definition(), sink.location());
    identityColumns = changes.identityColumns();
  }

  @Override
  public void accept(StreamRecord<RowData> element) throws Exception {
    RowData row = element.getValue();
    if (before != null
        && row.getRowKind() == RowKind.UPDATE_AFTER
        && !Objects.equals(keyOf(before.getValue()), keyOf(row))
        && isBad(row)) {
      before = null;
    }
    flush();
    if (row.getRowKind() == RowKind.UPDATE_BEFORE) {
      before = element.copy(serializer.copy(row));
    } else {
      next.processElement(element);
    }
  }

  @Override
  public void flush() throws Exception {
    if (before != null) {
      next.processElement(before);
      before = null;
    }
  }

  private @Nullable KeyHash keyOf(RowData row) {
    try {
      return changes.identity(rows.encodeColumns(row, identityColumns), rows.offsets());
    } catch (LakeException hasNoKey) {
      return null;
    }
  }

  private boolean isBad(RowData row) {
    try {
      changes.partial(
          rows.encodePart(row, leftOut, false), rows.offsets(), rows.omitted(), Change.Part.SETS);
      return false;
    } catch (LakeException bad) {
      return true;
    }
  }
}
