package io.lake.table.internal.datum;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** Reads one value as it is stored and writes it as it is wanted. */
@FunctionalInterface
interface Conversion {
  void copy(DatumInput in, DatumOutput out);

  /** Whether the bytes of one type are already those of the other, and mean the same. */
  static boolean sameEncoding(Schema stored, Schema wanted) {
    if (stored.getType() != wanted.getType() && !isFreeWidening(stored, wanted)) {
      return false;
    }
    return switch (stored.getType()) {
      case ARRAY -> sameEncoding(stored.getElementType(), wanted.getElementType());
      case MAP -> sameEncoding(stored.getValueType(), wanted.getValueType());
      case UNION -> sameEncodings(stored.getTypes(), wanted.getTypes());
      case RECORD ->
          Schemas.columnNames(stored).equals(Schemas.columnNames(wanted))
              && sameEncodings(fieldTypes(stored), fieldTypes(wanted));
      case ENUM -> stored.getEnumSymbols().equals(wanted.getEnumSymbols());
      case FIXED -> stored.getFixedSize() == wanted.getFixedSize() && sameMeaning(stored, wanted);
      default -> sameMeaning(stored, wanted);
    };
  }

  /** Compiles the conversion between a stored type and a wanted one. */
  static Conversion of(Schema stored, Schema wanted, String column) {
    if (sameEncoding(stored, wanted)) {
      return verbatim(Skipper.of(stored));
    }
    if (stored.isUnion()) {
      Conversion[] branches =
          stored.getTypes().stream()
              .map(type -> of(type, wanted, column))
              .toArray(Conversion[]::new);
      return (in, out) -> branches[Skipper.readBranch(in, branches.length)].copy(in, out);
    }
    if (stored.getType() == Schema.Type.NULL) {
      return Schemas.isNullable(wanted) ? absent(wanted, column) : unexpectedNull(column);
    }
    if (wanted.isUnion()) {
      return intoUnion(stored, wanted, column);
    }
    if (stored.getType() != wanted.getType()) {
      return ScalarConversions.of(stored, wanted, column);
    }
    return switch (stored.getType()) {
      case RECORD -> RecordConversion.ofNested(stored, wanted, column);
      case ARRAY -> items(false, of(stored.getElementType(), wanted.getElementType(), column));
      case MAP -> items(true, of(stored.getValueType(), wanted.getValueType(), column));
      default -> ScalarConversions.of(stored, wanted, column);
    };
  }

  /** Writes null for a value that is not stored. */
  static Conversion absent(Schema wanted, String column) {
    if (!Schemas.isNullable(wanted)) {
      throw new LakeException(
          "The column "
              + Text.quote(column)
              + " is NOT NULL, but some rows were written without it. Read it as nullable.");
    }
    int branch = requireNonNull(wanted.getIndexNamed(Schema.Type.NULL.getName()));
    return (in, out) -> out.writeLong(branch);
  }

  private static boolean isFreeWidening(Schema stored, Schema wanted) {
    return switch (stored.getType()) {
      case INT -> wanted.getType() == Schema.Type.LONG;
      case STRING -> wanted.getType() == Schema.Type.BYTES;
      case BYTES -> wanted.getType() == Schema.Type.STRING;
      default -> false;
    };
  }

  private static boolean sameMeaning(Schema stored, Schema wanted) {
    LogicalType from = stored.getLogicalType();
    LogicalType to = wanted.getLogicalType();
    if (from instanceof LogicalTypes.Decimal a && to instanceof LogicalTypes.Decimal b) {
      return a.getScale() == b.getScale() && a.getPrecision() <= b.getPrecision();
    }
    if (from instanceof LogicalTypes.Decimal || to instanceof LogicalTypes.Decimal) {
      return false;
    }
    return from == null || to == null || unit(from).equals(unit(to));
  }

  private static String unit(LogicalType type) {
    return type.getName().replace("local-", "");
  }

  private static boolean sameEncodings(List<Schema> stored, List<Schema> wanted) {
    return stored.size() == wanted.size()
        && IntStream.range(0, stored.size())
            .allMatch(i -> sameEncoding(stored.get(i), wanted.get(i)));
  }

  private static List<Schema> fieldTypes(Schema record) {
    return record.getFields().stream().map(Schema.Field::schema).toList();
  }

  private static Conversion verbatim(Skipper skipper) {
    return (in, out) -> {
      int start = in.position();
      skipper.skip(in);
      out.writeRaw(in.array(), start, in.position() - start);
    };
  }

  private static Conversion unexpectedNull(String column) {
    return (in, out) -> {
      throw new LakeException(
          "The column " + Text.quote(column) + " holds a null. Read it as nullable.");
    };
  }

  private static Conversion intoUnion(Schema stored, Schema union, String column) {
    Integer sameName = union.getIndexNamed(stored.getFullName());
    int branch = sameName != null ? sameName : Schemas.valueBranch(union);
    if (sameName == null && (union.getTypes().size() != 2 || !union.isNullable())) {
      throw ScalarConversions.mismatch(stored, union, column);
    }
    Conversion value = of(stored, union.getTypes().get(branch), column);
    return (in, out) -> {
      out.writeLong(branch);
      value.copy(in, out);
    };
  }

  private static Conversion items(boolean keyed, Conversion item) {
    Bytes key = new Bytes();
    return (in, out) -> {
      int count;
      do {
        count = in.readBlockCount();
        out.writeLong(count);
        for (int i = 0; i < count; i++) {
          if (keyed) {
            out.writeBytes(in.readBytes(key));
          }
          item.copy(in, out);
        }
      } while (count > 0);
    };
  }
}
