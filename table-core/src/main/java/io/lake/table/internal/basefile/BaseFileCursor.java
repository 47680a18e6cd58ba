package io.lake.table.internal.basefile;

import io.lake.LakeException;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the rows of a Parquet file with Hudi's meta columns. Skipped rows are not decoded. */
final class BaseFileCursor implements RowCursor {
  private static final int ROWS_AHEAD = 64;
  private static final int BYTES_AHEAD = 64 << 10;
  private static final Schema TEXT = Schemas.nullableString();

  private final ParquetReader reader;
  private final ParquetReader.Rows meta;
  private final ParquetReader.Rows rows;
  private final UnaryOperator<LakeException> nameFile;
  private final DatumInput in = new DatumInput();
  private final Bytes commitTime = new Bytes();
  private final Bytes key = new Bytes();

  private final Bytes keyAhead = new Bytes();

  // The commit times and keys of some rows, among which the current row has a position.
  private final DatumOutput metaAhead = new DatumOutput();
  private final int[] metaStarts = new int[ROWS_AHEAD];
  private int metaRows;
  private int position;

  // Only compaction and the index ask for log positions, so their column is read on demand.
  private final List<RowGroupFilter> filters;
  private final Bytes logPosition = new Bytes();
  private ParquetReader.@Nullable Rows sequenceNumbers;
  private long sequenceNumbersBehind;

  /** Takes the reader over, unless this fails. */
  BaseFileCursor(
      ParquetReader reader,
      Schema readSchema,
      List<RowGroupFilter> filters,
      UnaryOperator<LakeException> nameFile) {
    this.reader = reader;
    this.nameFile = nameFile;
    this.filters = filters;
    List<Schema.Field> metaColumns =
        List.of(
            new Schema.Field(Schemas.COMMIT_TIME, TEXT),
            new Schema.Field(Schemas.RECORD_KEY, TEXT));
    this.meta = reader.rows(metaColumns, filters);
    this.rows = reader.rows(readSchema.getFields(), filters);
  }

  @Override
  public boolean next() throws IOException {
    try {
      if (!rows.nextUndecoded()) {
        return false;
      }
      sequenceNumbersBehind++;
      if (++position >= metaRows) {
        readMetaAhead();
      }
      return true;
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public Bytes key() {
    return keyOf(position, key);
  }

  @Override
  public int reach() {
    return metaRows - position;
  }

  @Override
  public Bytes keyAhead(int steps) {
    return keyOf(position + steps, keyAhead);
  }

  /** Empty if the file does not record it. */
  @Override
  public Bytes commitTime() {
    return startMeta(position).readByte() == 0
        ? commitTime.set(in.array(), 0, 0)
        : in.readBytes(commitTime);
  }

  @Override
  public Bytes logPosition() throws IOException {
    try {
      if (sequenceNumbers == null) {
        sequenceNumbers =
            reader.rows(List.of(new Schema.Field(Schemas.COMMIT_SEQNO, TEXT)), filters);
      }
      for (; sequenceNumbersBehind > 0; sequenceNumbersBehind--) {
        sequenceNumbers.nextUndecoded();
      }
      return in.reset(sequenceNumbers.row()).readByte() == 0
          ? Bytes.NONE
          : LogPosition.fromColumn(in.readBytes(logPosition));
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public Bytes row() {
    try {
      return rows.row();
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private void readMetaAhead() throws IOException {
    metaAhead.clear();
    position = 0;
    metaRows = 0;
    while (metaRows < metaStarts.length && metaAhead.size() < BYTES_AHEAD && meta.next()) {
      metaStarts[metaRows++] = metaAhead.size();
      metaAhead.writeRaw(meta.row());
    }
  }

  private DatumInput startMeta(int row) {
    int start = metaStarts[Objects.checkIndex(row, metaRows)];
    return in.reset(metaAhead.array(), start, metaAhead.size() - start);
  }

  private Bytes keyOf(int row, Bytes view) {
    if (startMeta(row).readByte() != 0) {
      in.skip(in.readInt());
    }
    if (in.readByte() == 0) {
      throw nameFile.apply(
          new LakeException(
              "A row has no "
                  + Schemas.RECORD_KEY
                  + ". Write the table with hoodie.populate.meta.fields=true."));
    }
    return in.readBytes(view);
  }
}
