package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.internal.datum.FieldNames;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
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

  public long rowCount(int rowGroup) {
    return footer.rows(rowGroup);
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

  /** Reads the columns, in which a name may repeat, from the rows that no filter rejects. */
  public Rows rows(List<Schema.Field> columns, List<RowGroupFilter> filters) {
    return new Rows(batches(filters), fields(columns));
  }

  /** The positions of the rows that no filter rejects. */
  public RowBatches batches(List<RowGroupFilter> filters) {
    return new RowBatches(footer, filters);
  }

  /** Reads columns as {@link #rows(Schema)} does, but of the rows that the caller picks. */
  public FieldReader fields(List<Schema.Field> columns) {
    return new FieldReader(footer, columns);
  }

  /** Reads a top-level column of strings, in whichever batch the picks are at. */
  public TextReader text(String column, Picks batch) {
    return new TextReader(footer, column, batch);
  }

  /** Whether engines that convert next to nothing get this schema's values from the file. */
  public boolean readsPlainlyAs(Schema table) {
    return PlainReading.isRight(footer, table);
  }

  /** Whether Lake wrote the file, with checksums. */
  public boolean isLakesOwn() {
    return footer.isLakesOwn();
  }

  /**
   * Reads every column chunk and the page index of a file of Lake's, and checks their checksums.
   */
  public void verifyChunks() throws IOException {
    DatumOutput buffer = new DatumOutput();
    for (int rowGroup = 0; rowGroup < footer.rowGroups(); rowGroup++) {
      if (footer.rows(rowGroup) > 0) {
        footer.readRowGroup(rowGroup, buffer);
      }
    }
    if (footer.pageIndex().exists()) {
      footer.pageIndex().load();
    }
  }

  Footer footer() {
    return footer;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** A cursor over rows, valid while the reader is open. */
  public static final class Rows {
    private final RowBatches batches;
    private final FieldReader fields;
    private Bytes row = Bytes.NONE;
    private int position;

    private Rows(RowBatches batches, FieldReader fields) {
      this.batches = batches;
      this.fields = fields;
    }

    public boolean next() throws IOException {
      if (++position >= batches.picks().batchSize()) {
        if (!batches.next()) {
          return false;
        }
        position = 0;
      }
      row = fields.row(batches.picks(), position);
      return true;
    }

    /** The current row, valid until the next. */
    public Bytes row() {
      return row;
    }
  }
}
