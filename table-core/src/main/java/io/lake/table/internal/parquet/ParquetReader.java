package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.internal.datum.FieldNames;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.InputFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;

/**
 * Reads a Parquet file as Avro binary rows. It holds the projected columns of one compressed row
 * group in memory.
 *
 * <p>Broken bytes are a {@link MalformedDataException}, and an unsupported feature is a {@link
 * LakeException}. Neither names the file, so the caller must.
 */
public final class ParquetReader implements Closeable {
  private final InputFile file;
  private final Footer footer;

  private ParquetReader(InputFile file, Footer footer) {
    this.file = file;
    this.footer = footer;
  }

  /** Takes the file over: it is closed with the reader, or at once if it cannot be read. */
  public static ParquetReader open(InputFile file) throws IOException {
    return open(file, OptionalLong.empty());
  }

  /** Opens a file whose footer must have the given {@link ParquetWriter#footerChecksum}. */
  public static ParquetReader open(InputFile file, OptionalLong footerChecksum) throws IOException {
    try {
      return new ParquetReader(file, Footer.read(file, footerChecksum));
    } catch (IOException | RuntimeException e) {
      try (file) {
        throw e;
      }
    }
  }

  /** The file's columns in the types that a table holds: timestamps are in microseconds. */
  public Schema schema() {
    try {
      return new Shape(Shape.Kind.ROW, footer.root(), 0).toAvro("parquet.row");
    } catch (AvroRuntimeException e) {
      throw new LakeException(
          "The Parquet file's schema cannot be used: " + Text.quote(String.valueOf(e.getMessage())),
          e);
    }
  }

  /**
   * The wanted columns of {@link #schema}, under names that Avro may not allow. The others may be
   * of any type.
   */
  public List<Schema.Field> columns(Predicate<String> wanted) {
    return FieldNames.unchecked(
        () -> new Shape(Shape.Kind.ROW, footer.root(), 0).toAvroFields("parquet.row", wanted));
  }

  public long rowCount() {
    return footer.rows();
  }

  /** The footer's key-value pairs. */
  public Map<String, String> metadata() {
    return footer.pairs();
  }

  /**
   * Reads columns by name, at any depth. A nullable column that the file lacks is null. Numbers
   * widen: int to long, float or double; long and float to double; a decimal to more digits.
   */
  public Rows rows(Schema readSchema) {
    return rows(readSchema.getFields(), List.of());
  }

  /** Reads the columns, in which a name may repeat, from the row groups that all filters keep. */
  public Rows rows(List<Schema.Field> columns, List<RowGroupFilter> filters) {
    return new Rows(footer, columns, filters);
  }

  /**
   * Like {@link #rows(List, List)}, for columns that {@link BatchReader#reads} accepts. Closing the
   * batches closes this reader.
   *
   * @param nameFile adds the file's name to an error in reading a batch
   */
  public BatchReader batches(
      List<Schema.Field> columns,
      List<RowGroupFilter> filters,
      UnaryOperator<LakeException> nameFile) {
    return new BatchReader(file, footer, columns, filters, nameFile);
  }

  /** Reads every column chunk, and checks it against its checksum if Lake wrote the file. */
  public void verifyChunks() throws IOException {
    DatumOutput buffer = new DatumOutput();
    for (int rowGroup = 0; rowGroup < footer.rowGroups(); rowGroup++) {
      if (footer.rows(rowGroup) > 0) {
        for (SchemaNode column : footer.columns()) {
          footer.readChunk(rowGroup, column, buffer);
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** A cursor over rows, valid while the reader is open. */
  public static final class Rows {
    private final Assembler assembler;
    private final RowGroups rowGroups;
    private final DatumOutput buffer = new DatumOutput();
    private final Bytes row = new Bytes();

    private long leftInGroup;
    private boolean undecoded;

    private Rows(Footer footer, List<Schema.Field> fields, List<RowGroupFilter> filters) {
      Resolver resolver = new Resolver(footer.calendar());

      this.assembler = resolver.fields(footer.root(), fields);
      this.rowGroups = new RowGroups(footer, resolver.columns(), filters);
    }

    public boolean next() throws IOException {
      if (!nextUndecoded()) {
        return false;
      }
      decode();
      return true;
    }

    /** Like {@link #next}, but decodes the row only if {@link #row} asks for it. */
    public boolean nextUndecoded() throws IOException {
      if (undecoded) {
        rowGroups.skipRow();
        passRow();
      }
      if (leftInGroup == 0) {
        leftInGroup = rowGroups.openNext();
      }
      undecoded = leftInGroup > 0;
      return undecoded;
    }

    /** The current row, valid until the next. */
    public Bytes row() {
      if (undecoded) {
        decode();
      }
      return row;
    }

    private void decode() {
      buffer.clear();
      assembler.read(buffer);
      buffer.view(row);
      passRow();
    }

    private void passRow() {
      undecoded = false;
      if (--leftInGroup == 0) {
        rowGroups.checkExhausted();
      }
    }
  }
}
