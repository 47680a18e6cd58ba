package io.lake.table.internal.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.UUID;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Turns one value from Parquet's plain encoding, with a byte for a boolean, into Avro's. */
@FunctionalInterface
interface Converter {
  void convert(DatumInput plain, DatumOutput avro);

  /** Refuses a column that cannot be read as the target, which is not a union. */
  static Converter of(SchemaNode column, Schema target, SparkCalendar calendar) {
    LeafType source = LeafType.of(column);
    Converter converter =
        switch (source.meaning()) {
          case PLAIN, TEXT -> plain(source, target);
          case UUID ->
              target.getType() == Schema.Type.STRING ? Converter::uuid : binary(source, target);
          case UNSIGNED -> unsigned(source, target);
          case FLOAT16 ->
              target.getType() == Schema.Type.FLOAT
                  ? (plain, avro) -> avro.writeFloat(readFloat16(plain))
                  : null;
          case DECIMAL -> DecimalConverter.of(source, source.precision(), target);
          case DATE, TIME, INSTANT, LOCAL_TIMESTAMP -> TimeConverter.of(source, target, calendar);
          case ALWAYS_NULL ->
              (plain, avro) -> {
                throw new MalformedDataException("a column of nulls holds a value");
              };
        };
    if (converter == null) {
      throw mismatch(column, source.toString(), target);
    }
    return converter;
  }

  static LakeException mismatch(SchemaNode node, String stored, Schema target) {
    String wanted =
        LogicalTypes.fromSchemaIgnoreInvalid(target) instanceof LogicalTypes.Decimal decimal
            ? "decimal(" + decimal.getPrecision() + ", " + decimal.getScale() + ")"
            : LeafType.logicalName(target).isEmpty()
                ? target.getType().getName()
                : LeafType.logicalName(target);
    return new LakeException(
        "Parquet column "
            + node.label()
            + " holds "
            + stored
            + ", which cannot be read as "
            + wanted
            + ". Read it as its own type or a wider one.");
  }

  private static @Nullable Converter plain(LeafType source, Schema target) {
    Schema.Type to = target.getType();
    String logical = LeafType.logicalName(target);
    // Older versions of parquet-avro store a local timestamp with no annotation.
    boolean localTimestamp =
        source.physical() == Type.INT64 && logical.startsWith("local-timestamp");
    if (logical.equals("decimal")
        && (source.physical() == Type.INT32 || source.physical() == Type.INT64)) {
      return DecimalConverter.of(source, source.physical() == Type.INT32 ? 10 : 19, target);
    }
    if (!logical.isEmpty() && to != Schema.Type.STRING && !localTimestamp) {
      return null;
    }
    return switch (source.physical()) {
      case BOOLEAN ->
          to == Schema.Type.BOOLEAN ? (plain, avro) -> avro.writeByte(plain.readByte()) : null;
      case INT32 ->
          switch (to) {
            case INT, LONG -> (plain, avro) -> avro.writeLong(plain.readFixedInt());
            case FLOAT -> (plain, avro) -> avro.writeFloat((float) plain.readFixedInt());
            case DOUBLE -> (plain, avro) -> avro.writeDouble(plain.readFixedInt());
            default -> null;
          };
      case INT64 ->
          switch (to) {
            case LONG -> (plain, avro) -> avro.writeLong(plain.readFixedLong());
            case DOUBLE -> (plain, avro) -> avro.writeDouble((double) plain.readFixedLong());
            default -> null;
          };
      case FLOAT ->
          switch (to) {
            case FLOAT -> (plain, avro) -> avro.writeFixedInt(plain.readFixedInt());
            case DOUBLE -> (plain, avro) -> avro.writeDouble(plain.readFloat());
            default -> null;
          };
      case DOUBLE ->
          to == Schema.Type.DOUBLE
              ? (plain, avro) -> avro.writeFixedLong(plain.readFixedLong())
              : null;
      default -> binary(source, target);
    };
  }

  private static @Nullable Converter binary(LeafType source, Schema target) {
    int width = source.node().width();
    return switch (target.getType()) {
      case STRING, BYTES ->
          (plain, avro) -> {
            int length = width > 0 ? width : plain.readFixedInt();
            avro.writeBytes(plain.array(), plain.skip(length), length);
          };
      case FIXED ->
          width > 0 && width == target.getFixedSize()
              ? (plain, avro) -> avro.writeRaw(plain.array(), plain.skip(width), width)
              : null;
      case ENUM ->
          source.isBinary() ? (plain, avro) -> avro.writeLong(symbol(source, target, plain)) : null;
      default -> null;
    };
  }

  private static int symbol(LeafType source, Schema target, DatumInput plain) {
    int length = plain.readFixedInt();
    String symbol = new String(plain.array(), plain.skip(length), length, UTF_8);
    if (!target.hasEnumSymbol(symbol)) {
      throw source.node().unsupported("holds " + Text.quote(symbol) + ", which its enum lacks");
    }
    return target.getEnumOrdinal(symbol);
  }

  private static @Nullable Converter unsigned(LeafType source, Schema target) {
    boolean small = source.physical() == Type.INT32;
    if (small && target.getType() == Schema.Type.LONG && LeafType.logicalName(target).isEmpty()) {
      return (plain, avro) -> avro.writeLong(Integer.toUnsignedLong(plain.readFixedInt()));
    }
    return DecimalConverter.of(source, small ? 10 : 20, target);
  }

  /** IEEE 754's binary16: a sign, five bits of exponent and ten of fraction. */
  private static float readFloat16(DatumInput plain) {
    int bits = (plain.readByte() & 0xFF) | ((plain.readByte() & 0xFF) << 8);
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    float magnitude =
        switch (exponent) {
          case 0 -> Math.scalb((float) fraction, -24);
          case 0x1F -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
          default -> Math.scalb((float) (0x400 | fraction), exponent - 25);
        };
    return (bits & 0x8000) == 0 ? magnitude : -magnitude;
  }

  /** Old writers do not mark a map's keys as text, so bytes are taken if they are UTF-8. */
  static Converter unmarkedKey(SchemaNode key) {
    return (plain, avro) -> {
      int length = plain.readFixedInt();
      int start = plain.skip(length);
      try {
        UTF_8.newDecoder().decode(ByteBuffer.wrap(plain.array(), start, length));
      } catch (CharacterCodingException e) {
        throw key.unsupported("holds a map's key that is not text");
      }
      avro.writeBytes(plain.array(), start, length);
    };
  }

  private static void uuid(DatumInput plain, DatumOutput avro) {
    long high = Long.reverseBytes(plain.readFixedLong());
    long low = Long.reverseBytes(plain.readFixedLong());
    avro.writeString(new UUID(high, low).toString());
  }
}
