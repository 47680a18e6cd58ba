package io.lake.table.internal.datum;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import java.math.BigInteger;
import java.util.List;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Lossless conversions between primitive types. */
final class ScalarConversions {
  private ScalarConversions() {}

  static Conversion of(Schema stored, Schema wanted, String column) {
    Conversion conversion;
    if (wanted.getLogicalType() instanceof LogicalTypes.Decimal to) {
      int scale =
          stored.getLogicalType() instanceof LogicalTypes.Decimal from ? from.getScale() : 0;
      conversion =
          Schemas.fitsInDecimal(stored, to) ? decimal(stored, wanted, to.getScale() - scale) : null;
    } else if (stored.getLogicalType() == null && wanted.getLogicalType() == null) {
      conversion = plain(stored, wanted);
    } else {
      conversion = timestamp(stored.getLogicalType(), wanted.getLogicalType());
    }
    if (conversion == null) {
      throw mismatch(stored, wanted, column);
    }
    return conversion;
  }

  static LakeException mismatch(Schema stored, Schema wanted, String column) {
    return new LakeException(
        "The column "
            + Text.quote(column)
            + " is stored as "
            + describe(stored)
            + " and cannot be read as "
            + describe(wanted)
            + ". Read it as the stored type or a wider one.");
  }

  static String describe(Schema type) {
    if (type.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return "decimal(" + decimal.getPrecision() + "," + decimal.getScale() + ")";
    }
    return type.getLogicalType() == null
        ? type.getType().getName()
        : type.getLogicalType().getName();
  }

  private static @Nullable Conversion plain(Schema stored, Schema wanted) {
    Schema.Type from = stored.getType();
    boolean whole = from == Schema.Type.INT || from == Schema.Type.LONG;
    return switch (wanted.getType()) {
      case FLOAT -> whole ? (in, out) -> out.writeFloat((float) in.readLong()) : null;
      case DOUBLE -> {
        if (from == Schema.Type.FLOAT) {
          yield (in, out) -> out.writeDouble(in.readFloat());
        }
        yield whole ? (in, out) -> out.writeDouble((double) in.readLong()) : null;
      }
      case STRING -> from == Schema.Type.ENUM ? symbol(stored.getEnumSymbols()) : null;
      case BYTES -> from == Schema.Type.FIXED ? unfix(stored.getFixedSize()) : null;
      default -> null;
    };
  }

  private static Conversion symbol(List<String> symbols) {
    return (in, out) -> out.writeString(symbols.get(Skipper.readBranch(in, symbols.size())));
  }

  private static Conversion unfix(int size) {
    return (in, out) -> out.writeBytes(in.array(), in.skip(size), size);
  }

  private static @Nullable Conversion timestamp(
      @Nullable LogicalType from, @Nullable LogicalType to) {
    if (from == null
        || to == null
        || !from.getName().endsWith("timestamp-millis")
        || !to.getName().endsWith("timestamp-micros")) {
      return null;
    }
    return (in, out) -> {
      long millis = in.readLong();
      if (millis * 1000 / 1000 != millis) {
        throw new MalformedDataException("the timestamp " + millis + " is out of range");
      }
      out.writeLong(millis * 1000);
    };
  }

  private static Conversion decimal(Schema stored, Schema wanted, int addedScale) {
    BigInteger factor = BigInteger.TEN.pow(addedScale);
    Bytes value = new Bytes();
    return (in, out) -> {
      if (stored.getLogicalType() == null) {
        byte[] digits = BigInteger.valueOf(in.readLong()).toByteArray();
        value.set(digits, 0, digits.length);
      } else {
        int length = stored.getType() == Schema.Type.FIXED ? stored.getFixedSize() : in.readInt();
        value.set(in.array(), in.skip(length), length);
      }
      if (addedScale > 0 && value.length() > 0) {
        byte[] scaled = new BigInteger(value.copy()).multiply(factor).toByteArray();
        value.set(scaled, 0, scaled.length);
      }
      Decimals.write(value, wanted, out);
    };
  }
}
