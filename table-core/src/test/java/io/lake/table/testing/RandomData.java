package io.lake.table.testing;

import io.lake.table.spi.data.Schemas;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.Utf8;

/** Seeded random Avro schemas of every type that a table holds, and rows for any such schema. */
public final class RandomData {
  private static final int[] CODE_POINTS = {
    'a', 'b', 'Z', '0', ' ', 0, 0x7F, 0xE9, 0x65E5, 0xFFFD, 0x1F600
  };
  private static final long[] EDGE_LONGS = {
    0, -1, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE
  };
  private static final double[] EDGE_REALS = {
    0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };

  private final Random random;
  private int names;

  public RandomData(long seed) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** A record of one to eight columns, nested up to three deep. */
  public Schema schema() {
    return record(8, 3);
  }

  public List<GenericRecord> rows(Schema schema, int count) {
    return Stream.generate(() -> row(schema)).limit(count).toList();
  }

  public GenericRecord row(Schema schema) {
    return (GenericRecord) value(schema, 0);
  }

  public static byte[] encode(GenericRecord row) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(out, null);
    try {
      new GenericDatumWriter<GenericRecord>(row.getSchema()).write(row, encoder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  public static GenericRecord decode(Schema schema, byte[] datum) {
    try {
      return new GenericDatumReader<GenericRecord>(schema)
          .read(null, DecoderFactory.get().binaryDecoder(datum, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Schema record(int mostFields, int depth) {
    List<Schema.Field> fields = new ArrayList<>();
    for (int i = random.nextInt(mostFields); i >= 0; i--) {
      fields.add(new Schema.Field("c" + names++, maybeNullable(type(depth))));
    }
    return Schema.createRecord("r" + names++, null, "test", false, fields);
  }

  private Schema maybeNullable(Schema type) {
    Schema nothing = Schema.create(Schema.Type.NULL);
    return switch (random.nextInt(5)) {
      case 0, 1 -> type;
      case 2 -> Schema.createUnion(type, nothing);
      default -> Schema.createUnion(nothing, type);
    };
  }

  private Schema type(int depth) {
    return switch (random.nextInt(depth > 0 ? 17 : 11)) {
      case 0 -> Schema.create(Schema.Type.BOOLEAN);
      case 1 -> Schema.create(Schema.Type.INT);
      case 2 -> Schema.create(Schema.Type.LONG);
      case 3 -> Schema.create(Schema.Type.FLOAT);
      case 4 -> Schema.create(Schema.Type.DOUBLE);
      case 5 -> Schema.create(Schema.Type.STRING);
      case 6 -> Schema.create(Schema.Type.BYTES);
      case 7 -> decimal();
      case 8 -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case 9 -> LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case 10 -> LogicalTypes.localTimestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case 11, 12 -> Schema.createArray(maybeNullable(type(depth - 1)));
      case 13, 14 -> Schema.createMap(maybeNullable(type(depth - 1)));
      default -> record(3, depth - 1);
    };
  }

  private Schema decimal() {
    int precision = 1 + random.nextInt(38);
    int size = BigInteger.TEN.pow(precision).bitLength() / 8 + 1;
    return LogicalTypes.decimal(precision, random.nextInt(precision + 1))
        .addToSchema(Schema.createFixed("d" + names++, null, "test", size));
  }

  private Object value(Schema type, int collections) {
    return switch (type.getType()) {
      case NULL -> null;
      case UNION -> random.nextInt(4) == 0 ? null : value(Schemas.valueType(type), collections);
      case BOOLEAN -> random.nextBoolean();
      case INT -> (int) integer();
      case LONG -> integer();
      case FLOAT -> (float) real();
      case DOUBLE -> real();
      case STRING -> text();
      case BYTES -> ByteBuffer.wrap(bytes(random.nextInt(12)));
      case FIXED -> fixed(type);
      case ENUM ->
          new GenericData.EnumSymbol(
              type, type.getEnumSymbols().get(random.nextInt(type.getEnumSymbols().size())));
      case ARRAY -> {
        List<Object> list = new ArrayList<>();
        for (int i = size(collections); i > 0; i--) {
          list.add(value(type.getElementType(), collections + 1));
        }
        yield list;
      }
      case MAP -> {
        Map<Utf8, Object> map = new LinkedHashMap<>();
        for (int i = size(collections); i > 0; i--) {
          map.put(text(), value(type.getValueType(), collections + 1));
        }
        yield map;
      }
      case RECORD -> {
        GenericRecord record = new GenericData.Record(type);
        type.getFields()
            .forEach(field -> record.put(field.pos(), value(field.schema(), collections)));
        yield record;
      }
    };
  }

  private int size(int collections) {
    return random.nextInt(collections == 0 && random.nextInt(50) == 0 ? 150 : 4);
  }

  private long integer() {
    return random.nextInt(20) == 0
        ? EDGE_LONGS[random.nextInt(EDGE_LONGS.length)]
        : random.nextLong() >> random.nextInt(64);
  }

  private double real() {
    return random.nextInt(50) == 0
        ? EDGE_REALS[random.nextInt(EDGE_REALS.length)]
        : random.nextGaussian() * 1000;
  }

  private Utf8 text() {
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(random.nextInt(50) == 0 ? 400 : 5); i > 0; i--) {
      text.appendCodePoint(CODE_POINTS[random.nextInt(CODE_POINTS.length)]);
    }
    return new Utf8(text.toString());
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private GenericData.Fixed fixed(Schema type) {
    byte[] bytes = bytes(type.getFixedSize());
    if (type.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      BigInteger unscaled =
          new BigInteger(bytes).remainder(BigInteger.TEN.pow(decimal.getPrecision()));
      for (int i = 0; i < bytes.length; i++) {
        bytes[bytes.length - 1 - i] = unscaled.shiftRight(8 * i).byteValue();
      }
    }
    return new GenericData.Fixed(type, bytes);
  }
}
