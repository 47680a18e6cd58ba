package io.lake.ingest.input;

import io.lake.LakeException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.table.internal.datum.ColumnException;
import io.lake.table.internal.datum.DatumInput;
import io.lake.table.internal.datum.FieldNames;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.MalformedDataException;
import io.lake.table.internal.datum.Skipper;
import io.lake.table.internal.parquet.SparkCalendar;
import io.lake.table.internal.util.Text;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** The records of an Avro file, without the ignored columns and under the names for a table. */
final class AvroRecords extends MapRecords {
  private final SourceFile file;
  private final DataFileStream<Object> blocks;
  private final DatumInput block = new DatumInput();
  private final EndWatch end;
  private final boolean legacyCalendar;

  /** For each of the file's columns, what moves past its value and adds it to a record if kept. */
  private final List<Consumer<Map<String, @Nullable Object>>> steps = new ArrayList<>();

  private long leftInBlock;
  private long number;

  private AvroRecords(
      SourceFile file,
      EndWatch end,
      DataFileStream<Object> blocks,
      Schema schema,
      List<String> ignored) {
    super(schema);
    this.file = file;
    this.end = end;
    this.blocks = blocks;
    this.legacyCalendar = SparkCalendar.of(blocks::getMetaString).legacy();
    Iterator<Schema.Field> renamed = schema.getFields().iterator();
    for (Schema.Field stored : blocks.getSchema().getFields()) {
      if (ColumnNames.find(ignored, stored.name()) < 0) {
        Schema.Field column = renamed.next();
        steps.add(record -> record.put(column.name(), readValue(column)));
      } else {
        Skipper skipper = skipper(stored.schema());
        steps.add(record -> skipper.skip(block));
      }
    }
  }

  static Records open(SourceFile file, InputStream bytes, List<String> ignored) throws IOException {
    EndWatch end;
    DataFileStream<Object> blocks;
    try {
      end = new EndWatch(bytes);
      blocks = new DataFileStream<>(end, new GenericDatumReader<>());
    } catch (AvroRuntimeException e) {
      throw unreadable(file.toString(), e);
    }
    if (blocks.getSchema().getType() != Schema.Type.RECORD) {
      throw new LakeException(
          file + " holds Avro values that are not records, and so has no columns.");
    }
    List<Schema.Field> kept =
        blocks.getSchema().getFields().stream()
            .filter(field -> ColumnNames.find(ignored, field.name()) < 0)
            .toList();
    try {
      return new AvroRecords(
          file, end, blocks, FieldNames.rename(kept, ColumnNames::forTable), ignored);
    } catch (ColumnException e) {
      throw ColumnNames.adviseIgnoring(file.toString(), e);
    }
  }

  private static Skipper skipper(Schema type) {
    try {
      return Skipper.of(type);
    } catch (MalformedDataException recursive) {
      return in -> JavaValues.read(type, in);
    }
  }

  @Override
  protected @Nullable Map<String, @Nullable Object> read() {
    number++;
    try {
      while (leftInBlock == 0) {
        if (!blocks.hasNext()) {
          end.requireMarker();
          return null;
        }
        leftInBlock = blocks.getBlockCount();
        ByteBuffer content = blocks.nextBlock();
        block.reset(
            content.array(), content.arrayOffset() + content.position(), content.remaining());
      }
      leftInBlock--;
      Map<String, @Nullable Object> record = new LinkedHashMap<>();
      steps.forEach(step -> step.accept(record));
      return record;
    } catch (ColumnException e) {
      throw ColumnNames.adviseIgnoring(position(), e);
    } catch (IOException | AvroRuntimeException | LakeException e) {
      throw unreadable(position(), e);
    }
  }

  private @Nullable Object readValue(Schema.Field column) {
    Object value;
    try {
      value = JavaValues.read(column.schema(), block);
    } catch (MalformedDataException e) {
      throw new MalformedDataException(
          "in column " + Text.quote(column.name()) + ", " + e.getMessage());
    }
    if (legacyCalendar && holdsEarlyDate(value)) {
      throw SparkCalendar.refusal(
          column.name(),
          "Avro column " + Text.quote(column.name()),
          "avro.datetimeRebaseModeInWrite");
    }
    return value;
  }

  private static boolean holdsEarlyDate(@Nullable Object value) {
    if (value instanceof List<?> items) {
      return items.stream().anyMatch(AvroRecords::holdsEarlyDate);
    }
    if (value instanceof Map<?, ?> members) {
      return members.values().stream().anyMatch(AvroRecords::holdsEarlyDate);
    }
    return (value instanceof LocalDate day && day.isBefore(SparkCalendar.FIRST_SAFE_DAY))
        || (value instanceof Instant time && time.isBefore(SparkCalendar.FIRST_SAFE_INSTANT));
  }

  private static LakeException unreadable(String position, Exception cause) {
    return new LakeException(
        position + ": the Avro data cannot be read: " + cause.getMessage(), cause);
  }

  @Override
  public String position() {
    return file + ", record " + number;
  }

  @Override
  public void close() throws IOException {
    end.close();
  }

  /**
   * Avro takes a file that is cut off inside a block for one that ends before that block. A whole
   * file ends with the marker that also ends its header.
   */
  private static final class EndWatch extends InputStream {
    private final InputStream bytes;
    private final byte[] marker = new byte[DataFileConstants.SYNC_SIZE];
    private final byte[] tail = new byte[DataFileConstants.SYNC_SIZE];

    EndWatch(InputStream bytes) throws IOException {
      this.bytes = bytes;
      bytes.mark(TextInput.MAX_RECORD);
      BinaryDecoder header = DecoderFactory.get().directBinaryDecoder(bytes, null);
      header.skipFixed(DataFileConstants.MAGIC.length);
      for (long entries = header.readMapStart(); entries > 0; entries = header.mapNext()) {
        for (long i = 0; i < entries; i++) {
          header.skipString();
          header.skipBytes();
        }
      }
      header.readFixed(marker);
      bytes.reset();
    }

    void requireMarker() throws EOFException {
      if (!Arrays.equals(marker, tail)) {
        throw new EOFException(
            "the file ends too early. It may have been cut off while it was copied.");
      }
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int wanted) throws IOException {
      int count = bytes.read(target, offset, wanted);
      int kept = Math.max(0, Math.min(count, tail.length));
      if (kept > 0) {
        System.arraycopy(tail, kept, tail, 0, tail.length - kept);
        System.arraycopy(target, offset + count - kept, tail, tail.length - kept, kept);
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      bytes.close();
    }
  }
}
