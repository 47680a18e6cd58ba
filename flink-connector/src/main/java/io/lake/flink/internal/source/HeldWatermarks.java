package io.lake.flink.internal.source;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a source's own watermarks back while a snapshot or a commit is read, since its files are in
 * no order of time. Flink takes the least of the watermarks of a reader's outputs, so an output
 * that gets no rows holds the others.
 */
final class HeldWatermarks {
  /** Tells a reader that all have finished a commit. */
  record CommitRead() implements SourceEvent {}

  private static final String ROWS = "rows";
  private static final String HOLD = "hold";

  private final ReaderOutput<RowData> output;
  private final SourceOutput<RowData> rows;
  private @Nullable SourceOutput<RowData> hold;

  HeldWatermarks(ReaderOutput<RowData> output) {
    this.output = output;
    this.rows = output.createOutputForSplit(ROWS);
  }

  SourceOutput<RowData> rows() {
    return rows;
  }

  void begin(LakeSplit split) {
    if (hold == null) {
      hold = output.createOutputForSplit(HOLD);
    }
    // Flink makes an output for each split that it is given, and keeps it until it is released.
    output.releaseOutputForSplit(split.splitId());
  }

  void release() {
    if (hold != null) {
      // This lets a watermark out at once, even if the next commit follows with no pause.
      hold.markIdle();
      output.releaseOutputForSplit(HOLD);
      hold = null;
    }
  }
}
