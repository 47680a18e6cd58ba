package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Type;

/**
 * Collects one column's values for the current page in plain encoding. The dictionary, statistics
 * and compression follow a page at a time, in loops whose data fits the processor's cache.
 */
final class ColumnWriter {
  private final SchemaNode column;
  private final Type type;
  private final int width;
  private final ChunkBuilder.Scratch scratch;
  private final DatumOutput plain = new DatumOutput();
  private final LevelBuffer repetitions;
  private final LevelBuffer definitions;
  private ChunkBuilder chunk;
  private int entries;
  private int nulls;

  ColumnWriter(SchemaNode column, ChunkBuilder.Scratch scratch) {
    this.column = column;
    this.type = column.element().getType();
    this.width = column.width();
    this.scratch = scratch;
    this.repetitions = new LevelBuffer(column.repetition(), 0);
    this.definitions = new LevelBuffer(column.definition(), column.definition());
    this.chunk = new ChunkBuilder(column, scratch);
  }

  /** Takes one Avro value from the input. */
  void write(DatumInput in, int repetition) {
    if (repetition != 0) {
      repetitions.set(entries, repetition);
    }
    entries++;
    if (type == Type.BYTE_ARRAY) {
      int length = in.readInt();
      plain.writeFixedInt(length);
      plain.writeRaw(in.array(), in.skip(length), length);
    } else if (type == Type.INT64) {
      plain.writeFixedLong(in.readLong());
    } else if (type == Type.INT32) {
      plain.writeFixedInt(in.readInt());
    } else if (width == Long.BYTES) {
      plain.writeFixedLong(in.readFixedLong());
    } else if (type == Type.BOOLEAN) {
      plain.writeByte(in.readByte() == 0 ? 0 : 1);
    } else {
      plain.writeRaw(in.array(), in.skip(width), width);
    }
  }

  void writeNull(int repetition, int definition) {
    repetitions.set(entries, repetition);
    definitions.set(entries++, definition);
    nulls++;
  }

  void endPage() {
    writeLevels(entries);
    chunk.addPage(entries, plain, entries - nulls);
    plain.clear();
    entries = 0;
    nulls = 0;
  }

  /** Ends a page of {@code count} copies of the only value that this column was ever given. */
  void endConstantPage(int count) {
    if (nulls == 0) {
      writeLevels(count);
      chunk.addConstantPage(count, plain);
    } else {
      scratch.page.clear();
      new LevelBuffer(column.definition(), 0).drainTo(scratch.page, count);
      chunk.addPage(count, plain, 0);
    }
  }

  private void writeLevels(int count) {
    scratch.page.clear();
    repetitions.drainTo(scratch.page, count);
    definitions.drainTo(scratch.page, count);
  }

  long memoryBytes() {
    return chunk.memoryBytes();
  }

  ColumnMetaData endChunk(OutputStream out, long position) throws IOException {
    ColumnMetaData meta = chunk.writeTo(out, position);
    chunk = new ChunkBuilder(column, scratch);
    return meta;
  }
}
