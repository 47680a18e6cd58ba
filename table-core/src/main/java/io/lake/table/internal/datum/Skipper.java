package io.lake.table.internal.datum;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.TypeLimits;
import org.apache.avro.Schema;

/** Skips one Avro-encoded value of a given type. Stateless. */
@FunctionalInterface
public interface Skipper {

  void skip(DatumInput in);

  static Skipper of(Schema type) {
    TypeLimits.check(type);
    return compile(type);
  }

  /** Reads the branch of a union that has the given number of them. */
  static int readBranch(DatumInput in, int branches) {
    long branch = in.readLong();
    if (branch < 0 || branch >= branches) {
      throw new MalformedDataException("a union of " + branches + " has no branch " + branch);
    }
    return (int) branch;
  }

  private static Skipper compile(Schema type) {
    return switch (type.getType()) {
      case NULL -> fixed(0);
      case BOOLEAN -> fixed(1);
      case FLOAT -> fixed(Float.BYTES);
      case DOUBLE -> fixed(Double.BYTES);
      case FIXED -> fixed(type.getFixedSize());
      case INT, LONG, ENUM -> DatumInput::readLong;
      case STRING, BYTES -> in -> in.skip(in.readInt());
      case ARRAY -> items(false, compile(type.getElementType()));
      case MAP -> items(true, compile(type.getValueType()));
      case UNION -> {
        Skipper[] branches = type.getTypes().stream().map(Skipper::compile).toArray(Skipper[]::new);
        yield in -> branches[readBranch(in, branches.length)].skip(in);
      }
      case RECORD -> {
        Skipper[] fields =
            type.getFields().stream().map(f -> compile(f.schema())).toArray(Skipper[]::new);
        yield in -> {
          for (Skipper field : fields) {
            field.skip(in);
          }
        };
      }
    };
  }

  private static Skipper fixed(int size) {
    return in -> in.skip(size);
  }

  private static Skipper items(boolean keyed, Skipper item) {
    return in -> {
      for (int count = in.readBlockCount(); count > 0; count = in.readBlockCount()) {
        for (int i = 0; i < count; i++) {
          if (keyed) {
            in.skip(in.readInt());
          }
          item.skip(in);
        }
      }
    };
  }
}
