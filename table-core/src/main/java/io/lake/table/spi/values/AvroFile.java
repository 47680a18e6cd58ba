package io.lake.table.spi.values;

import io.lake.LakeException;
import io.lake.table.internal.datum.FieldNames;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.Skipper;
import io.lake.table.internal.parquet.SparkCalendar;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** An Avro container file. */
final class AvroFile implements RecordFile {
  private static final int MOST_HEADER_BYTES = 16 << 20;

  private final EndWatch end;
  private final DataFileStream<Object> blocks;
  private final Schema schema;
  private final DatumInput block = new DatumInput();
  private final boolean legacyCalendar;

  /** For each of the file's columns, what moves past its value and adds it to a record if kept. */
  private final List<Consumer<List<@Nullable Object>>> steps = new ArrayList<>();

  private long leftInBlock;

  AvroFile(InputStream bytes, Predicate<String> kept, UnaryOperator<String> naming)
      throws IOException {
    end = new EndWatch(bytes);
    blocks = new DataFileStream<>(end, new GenericDatumReader<>());
    if (blocks.getSchema().getType() != Schema.Type.RECORD) {
      throw new LakeException("it holds Avro values that are not records, and so has no columns.");
    }
    List<Schema.Field> stored = blocks.getSchema().getFields();
    schema =
        FieldNames.rename(
            stored.stream().filter(field -> kept.test(field.name())).toList(), naming);
    legacyCalendar = SparkCalendar.of(blocks::getMetaString).legacy();
    Iterator<Schema.Field> renamed = schema.getFields().iterator();
    for (Schema.Field field : stored) {
      if (kept.test(field.name())) {
        Schema.Field column = renamed.next();
        steps.add(record -> record.add(readValue(column)));
      } else {
        Skipper skipper = skipper(field.schema());
        steps.add(record -> skipper.skip(block));
      }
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
  public Schema schema() {
    return schema;
  }

  @Override
  public @Nullable List<@Nullable Object> next() throws IOException {
    while (leftInBlock == 0) {
      if (!blocks.hasNext()) {
        end.requireMarker();
        return null;
      }
      leftInBlock = blocks.getBlockCount();
      ByteBuffer content = blocks.nextBlock();
      block.reset(content.array(), content.arrayOffset() + content.position(), content.remaining());
    }
    leftInBlock--;
    List<@Nullable Object> record = new ArrayList<>();
    steps.forEach(step -> step.accept(record));
    return record;
  }

  @Override
  public void close() throws IOException {
    end.close();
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
      return items.stream().anyMatch(AvroFile::holdsEarlyDate);
    }
    if (value instanceof Map<?, ?> members) {
      return members.values().stream().anyMatch(AvroFile::holdsEarlyDate);
    }
    return (value instanceof LocalDate day && day.isBefore(SparkCalendar.FIRST_SAFE_DAY))
        || (value instanceof Instant time && time.isBefore(SparkCalendar.FIRST_SAFE_INSTANT));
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
      bytes.mark(MOST_HEADER_BYTES);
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
