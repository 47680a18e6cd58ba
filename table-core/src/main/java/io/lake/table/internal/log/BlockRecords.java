package io.lake.table.internal.log;

import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.Schema;

/** The records of one data block or delete block, in any order. */
final class BlockRecords {
  private final DatumInput in = new DatumInput();
  private final DatumOutput decoded = new DatumOutput();
  private byte[] array = new byte[0];

  /** The start and the end of each record. */
  private int[] bounds = new int[64];

  private int count;

  int count() {
    return count;
  }

  /** Points the input at a record. */
  DatumInput read(int index, DatumInput input) {
    int start = bounds[2 * index];
    return input.reset(array, start, bounds[2 * index + 1] - start);
  }

  void loadAvro(Bytes content) {
    begin(content);
    int version = readInt32();
    if (version < 1 || version > LogFormat.CONTENT_VERSION) {
      throw new UnsupportedLogException("Avro blocks of version " + version);
    }
    int records = readInt32();
    for (int i = 0; i < records; i++) {
      int start = in.skip(readInt32());
      add(start, in.position());
    }
    requireEnd();
  }

  /** Decodes the whole block, as Parquet cannot be read backwards. */
  void loadParquet(ParquetReader block, Schema schema) throws IOException {
    count = 0;
    decoded.clear();
    for (ParquetReader.Rows rows = block.rows(schema); rows.next(); ) {
      int start = decoded.size();
      if (rows.row().length() > LogFileReader.MAX_BUFFER - start) {
        throw new UnsupportedLogException("a log block of more than 1 GiB");
      }
      decoded.writeRaw(rows.row());
      add(start, decoded.size());
    }
    array = decoded.array();
  }

  void loadDeletes(Bytes content) {
    begin(content);
    int version = readInt32();
    if (version != LogFormat.CONTENT_VERSION) {
      throw new UnsupportedLogException(
          version == 1 || version == 2
              ? "delete blocks in Kryo's format"
              : "delete blocks of version " + version);
    }
    if (readInt32() != in.remaining()) {
      throw new MalformedDataException("a delete block has the wrong length");
    }
    for (int left = in.readBlockCount(); left > 0; left = in.readBlockCount()) {
      for (int i = 0; i < left; i++) {
        int start = in.position();
        DeleteRecords.skip(in);
        add(start, in.position());
      }
    }
    requireEnd();
  }

  private void begin(Bytes content) {
    count = 0;
    array = content.array();
    in.reset(content);
  }

  private void requireEnd() {
    if (in.remaining() > 0) {
      throw new MalformedDataException("a block has bytes after its last record");
    }
  }

  private int readInt32() {
    return Integer.reverseBytes(in.readFixedInt());
  }

  private void add(int start, int end) {
    if (2 * count == bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * bounds.length);
    }
    bounds[2 * count] = start;
    bounds[2 * count++ + 1] = end;
  }
}
