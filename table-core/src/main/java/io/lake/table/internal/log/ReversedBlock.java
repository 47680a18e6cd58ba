package io.lake.table.internal.log;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.parquet.ColumnBatch;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.table.InstantTime;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The records of a log block that are in Avro's encoding, from its last to its first. */
final class ReversedBlock implements RecordBatches, RecordBatch {
  private static final int BYTES_PER_BATCH = 256 << 10;

  private final DataFile file;
  private final Bytes instant;
  private final BlockRecords records;

  /** Null in a delete block. */
  private final @Nullable RowLayout layout;

  private final Picks picks;
  private final UnaryOperator<LakeException> nameFile;
  private final DatumInput in = new DatumInput();
  private final Bytes key = new Bytes();
  private final Bytes commitTime = new Bytes();
  private final Bytes logPosition = new Bytes();
  private final Bytes rest = new Bytes();

  /** The records before this one have yet to come, apart from those of the current batch. */
  private int end;

  private int batchSize;

  ReversedBlock(
      DataFile file,
      InstantTime instant,
      BlockRecords records,
      @Nullable RowLayout layout,
      Picks picks,
      UnaryOperator<LakeException> nameFile) {
    this.file = file;
    this.instant = Bytes.utf8(instant.text());
    this.records = records;
    this.layout = layout;
    this.picks = picks;
    this.nameFile = nameFile;
    this.end = records.count();
  }

  @Override
  public @Nullable RecordBatch next() {
    end -= batchSize;
    batchSize = 0;
    for (long bytes = 0; batchSize < Math.min(end, Picks.MOST_ROWS) && bytes < BYTES_PER_BATCH; ) {
      bytes += start(batchSize++).remaining();
    }
    picks.all(batchSize);
    return batchSize == 0 ? null : this;
  }

  @Override
  public Picks picks() {
    return picks;
  }

  @Override
  public DataFile file() {
    return file;
  }

  @Override
  public Bytes key(int record) {
    try {
      return layout == null
          ? DeleteRecords.readKey(start(record), key)
          : layout.readKey(start(record), key);
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public boolean isDelete(int record) {
    try {
      return layout == null || layout.isMarkedDeleted(start(record));
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public @Nullable Bytes orderingOfDelete(int record) {
    if (layout != null) {
      return null;
    }
    key(record);
    return rest.set(in.array(), in.position(), in.remaining());
  }

  @Override
  public Bytes commitTime(int record) {
    try {
      return layout == null || layout.readCommitTime(start(record), commitTime).length() == 0
          ? instant
          : commitTime;
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public Bytes logPosition(int record) {
    try {
      return layout == null
          ? Bytes.NONE
          : LogPosition.fromColumn(layout.readSequenceNumber(start(record), logPosition));
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public Bytes row(int record) {
    try {
      return requireNonNull(layout, "A delete has no row.").readRow(start(record));
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public int readColumns(int from, ColumnBatch[] columns) {
    Stream.of(columns).forEach(ColumnBatch::clear);
    try {
      for (int i = from; i < picks.count(); i++) {
        requireNonNull(layout, "A delete has no row.")
            .readColumns(start(picks.get(i)), columns, i - from);
      }
      return picks.count() - from;
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public void close() {}

  private DatumInput start(int record) {
    return records.read(end - 1 - record, in);
  }
}
