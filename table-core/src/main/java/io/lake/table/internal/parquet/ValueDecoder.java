package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;

/** Restores a page's values to the form that a {@link Converter} takes. */
interface ValueDecoder {
  /** Appends the next value. */
  void next(DatumOutput plain);

  /** Decodes the rest of the page. */
  static ValueDecoder of(Encoding encoding, SchemaNode column, DatumInput page) {
    Type type = column.element().getType();
    int width = column.width();
    if (type == Type.BOOLEAN) {
      if (encoding == Encoding.PLAIN) {
        return new PackedBooleans(page);
      }
      if (encoding == Encoding.RLE) {
        RunDecoder runs = new RunDecoder();
        runs.reset(page, page.readFixedInt(), 1);
        return plain -> plain.writeByte(runs.next() & 1);
      }
    } else if (encoding == Encoding.DELTA_BINARY_PACKED
        && (type == Type.INT32 || type == Type.INT64)) {
      DeltaDecoder integers = DeltaDecoder.take(page);
      return type == Type.INT32
          ? plain -> plain.writeFixedInt((int) integers.next())
          : plain -> plain.writeFixedLong(integers.next());
    } else if (encoding == Encoding.DELTA_LENGTH_BYTE_ARRAY && type == Type.BYTE_ARRAY) {
      DeltaDecoder lengths = DeltaDecoder.take(page);
      return plain -> {
        int length = (int) lengths.next();
        plain.writeFixedInt(length);
        plain.writeRaw(page.array(), page.skip(length), length);
      };
    } else if (encoding == Encoding.DELTA_BYTE_ARRAY
        && (type == Type.BYTE_ARRAY || type == Type.FIXED_LEN_BYTE_ARRAY)) {
      return sharedPrefixes(page, width);
    } else if (encoding == Encoding.BYTE_STREAM_SPLIT && width > 0) {
      return splitStreams(page, width);
    }
    throw column.unsupported("holds " + type + " in the unsupported encoding " + encoding);
  }

  private static ValueDecoder sharedPrefixes(DatumInput page, int width) {
    DeltaDecoder prefixes = DeltaDecoder.take(page);
    DeltaDecoder suffixes = DeltaDecoder.take(page);
    DatumOutput value = new DatumOutput();
    return plain -> {
      int prefix = (int) prefixes.next();
      int suffix = (int) suffixes.next();
      if (prefix < 0 || prefix > value.size() || (width > 0 && prefix + suffix != width)) {
        throw new MalformedDataException("a value does not fit the one before it");
      }
      value.truncate(prefix);
      value.writeRaw(page.array(), page.skip(suffix), suffix);
      if (width == 0) {
        plain.writeFixedInt(value.size());
      }
      plain.writeRaw(value.array(), 0, value.size());
    };
  }

  private static ValueDecoder splitStreams(DatumInput page, int width) {
    if (page.remaining() % width != 0) {
      throw new MalformedDataException("a page does not hold whole values");
    }
    int count = page.remaining() / width;
    DatumInput firstStream = new DatumInput().reset(page.array(), page.position(), count);
    return plain -> {
      int at = firstStream.skip(1);
      for (int stream = 0; stream < width; stream++) {
        plain.writeByte(page.array()[at + stream * count]);
      }
    };
  }

  final class PackedBooleans implements ValueDecoder {
    private final DatumInput page;

    /** The unread bits of a byte, beneath a marker bit. */
    private int bits = 1;

    PackedBooleans(DatumInput page) {
      this.page = page;
    }

    @Override
    public void next(DatumOutput plain) {
      if (bits == 1) {
        bits = 0x100 | (page.readByte() & 0xFF);
      }
      plain.writeByte(bits & 1);
      bits >>>= 1;
    }
  }
}
