package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Reads decimals of any physical type, and integers, as Avro decimals. */
final class DecimalConverter implements Converter {
  private final Type physical;
  private final int width;
  private final boolean unsigned;
  private final int targetSize;
  private final @Nullable BigInteger factor;
  private final ByteBuffer integer = ByteBuffer.allocate(1 + Long.BYTES);

  /** Null unless the target is a decimal with at least as many digits on each side of the point. */
  static @Nullable Converter of(LeafType source, int precision, Schema target) {
    return LogicalTypes.fromSchemaIgnoreInvalid(target) instanceof LogicalTypes.Decimal decimal
            && decimal.getScale() >= source.scale()
            && decimal.getPrecision() - decimal.getScale() >= precision - source.scale()
        ? new DecimalConverter(source, target, decimal.getScale() - source.scale())
        : null;
  }

  private DecimalConverter(LeafType source, Schema target, int addedScale) {
    factor = addedScale == 0 ? null : BigInteger.TEN.pow(addedScale);
    physical = source.physical();
    width = source.node().width();
    unsigned = source.meaning() == LeafType.Meaning.UNSIGNED;
    targetSize = target.getType() == Schema.Type.FIXED ? target.getFixedSize() : 0;
  }

  @Override
  public void convert(DatumInput plain, DatumOutput avro) {
    if (physical == Type.INT32 || physical == Type.INT64) {
      long value = physical == Type.INT32 ? plain.readFixedInt() : plain.readFixedLong();
      if (unsigned && physical == Type.INT32) {
        value &= 0xFFFF_FFFFL;
      }
      integer.put(0, (byte) (unsigned ? 0 : value >> 63)).putLong(1, value);
      write(integer.array(), 0, integer.capacity(), avro);
    } else {
      int length = width > 0 ? width : plain.readFixedInt();
      write(plain.array(), plain.skip(length), length, avro);
    }
  }

  private void write(byte[] source, int offset, int length, DatumOutput avro) {
    if (length == 0) {
      throw new MalformedDataException("a decimal has no digits");
    }
    if (factor == null) {
      resize(source, offset, length, avro);
    } else {
      byte[] scaled = new BigInteger(source, offset, length).multiply(factor).toByteArray();
      resize(scaled, 0, scaled.length, avro);
    }
  }

  /** Resizes a big-endian two's complement number. */
  private void resize(byte[] source, int offset, int length, DatumOutput avro) {
    int from = offset;
    int end = offset + length;
    while (end - from > Math.max(targetSize, 1) && source[from] == source[from + 1] >> 7) {
      from++;
    }
    if (targetSize == 0) {
      avro.writeLong(end - from);
    } else if (end - from > targetSize) {
      throw new MalformedDataException("a decimal has more digits than its precision");
    }
    for (int size = end - from; size < targetSize; size++) {
      avro.writeByte(source[from] >> 7);
    }
    avro.writeRaw(source, from, end - from);
  }
}
