package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.spi.data.DatumOutput;

/** Record assembly: builds one Avro value from the entries of its Parquet columns. */
interface Assembler {

  /** Appends the value that the columns are at, and moves them past it. */
  void read(DatumOutput avro);

  /** The same with no union branch. Returns false, having appended nothing, for a null. */
  default boolean readUnlessNull(DatumOutput avro) {
    read(avro);
    return true;
  }

  /** Whether this is a single value of one column. */
  default boolean isFlat() {
    return false;
  }

  /** Replaces the batch's content with the picked rows of a top-level field that is flat. */
  default void read(Picks picks, ColumnBatch batch) {
    throw new IllegalStateException("Nested columns are read row by row.");
  }

  /** A nullable column that the file lacks. */
  record Missing(int nullBranch) implements Assembler {
    @Override
    public void read(DatumOutput avro) {
      avro.writeLong(nullBranch);
    }

    @Override
    public boolean readUnlessNull(DatumOutput avro) {
      return false;
    }
  }

  record Value(ColumnReader column, Converter converter) implements Assembler {
    @Override
    public void read(DatumOutput avro) {
      column.read(converter, avro);
    }

    @Override
    public boolean isFlat() {
      return true;
    }

    @Override
    public void read(Picks picks, ColumnBatch batch) {
      column.read(picks, converter, batch);
    }
  }

  /** A value that the file or the read schema allows to be null. */
  record Maybe(
      SchemaNode node, int presence, int valueBranch, ColumnReader[] columns, Assembler value)
      implements Assembler {
    static final int NOT_NULLABLE = -1;

    @Override
    public void read(DatumOutput avro) {
      if (skipIfNull()) {
        avro.writeByte((1 - valueBranch) << 1);
        return;
      }
      if (valueBranch != NOT_NULLABLE) {
        avro.writeByte(valueBranch << 1);
      }
      value.read(avro);
    }

    @Override
    public boolean readUnlessNull(DatumOutput avro) {
      return !skipIfNull() && value.readUnlessNull(avro);
    }

    @Override
    public boolean isFlat() {
      return value.isFlat();
    }

    @Override
    public void read(Picks picks, ColumnBatch batch) {
      value.read(picks, batch);
      for (int i = 0; valueBranch == NOT_NULLABLE && i < picks.count; i++) {
        if (batch.entry(i) == ColumnBatch.NULL) {
          throw unexpectedNull();
        }
      }
    }

    private boolean skipIfNull() {
      if (columns[0].definition() >= presence) {
        return false;
      }
      for (ColumnReader column : columns) {
        // DuckDB gives a null array of fixed size an entry for each element that it lacks.
        do {
          column.skipNull(presence);
        } while (column.repetition() > 0 && column.repetition() > enclosingRepetition());
      }
      if (valueBranch == NOT_NULLABLE) {
        throw unexpectedNull();
      }
      return true;
    }

    private int enclosingRepetition() {
      return node.isRepeated() ? node.repetition() - 1 : node.repetition();
    }

    private LakeException unexpectedNull() {
      return new LakeException(
          "Parquet column "
              + node.label()
              + " holds a null, but is read as NOT NULL. Make it nullable.");
    }
  }

  record Fields(Assembler[] fields) implements Assembler {
    @Override
    public void read(DatumOutput avro) {
      for (Assembler field : fields) {
        field.read(avro);
      }
    }
  }

  /** A list or a map, written as one block. */
  record Items(SchemaNode repeated, ColumnReader[] columns, Assembler item) implements Assembler {
    @Override
    public void read(DatumOutput avro) {
      if (columns[0].definition() < repeated.definition()) {
        for (ColumnReader column : columns) {
          column.skipNull(repeated.definition());
        }
      } else {
        int countAt = avro.reserve(1);
        int count = 0;
        do {
          item.read(avro);
          Limits.checkBytes("row", Math.max(avro.size(), ++count));
        } while (columns[0].repetition() == repeated.repetition());
        insertCount(avro, countAt, count);
      }
      avro.writeByte(0);
    }

    /** One byte is reserved; the items move up if the count needs more. */
    private static void insertCount(DatumOutput avro, int at, int count) {
      int zigZag = count << 1;
      int extra = (Binary.bitWidth(zigZag) - 1) / 7;
      if (extra > 0) {
        int end = avro.reserve(extra);
        System.arraycopy(avro.array(), at + 1, avro.array(), at + 1 + extra, end - at - 1);
      }
      for (int i = 0; i <= extra; i++) {
        avro.array()[at + i] = (byte) ((zigZag >>> (7 * i) & 0x7F) | (i < extra ? 0x80 : 0));
      }
    }
  }
}
