package io.lake.table.internal.datum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;

class ProjectionTest {
  private static final Schema NULL = Schema.create(Schema.Type.NULL);
  private static final List<Schema.Type> SCALARS =
      List.of(
          Schema.Type.BOOLEAN,
          Schema.Type.INT,
          Schema.Type.LONG,
          Schema.Type.FLOAT,
          Schema.Type.DOUBLE,
          Schema.Type.STRING,
          Schema.Type.BYTES);

  private int names;

  @Test
  void agreesWithAvrosResolvingReader() throws IOException {
    for (int seed = 0; seed < 600; seed++) {
      Random random = new Random(seed);
      Schema stored = record(random, 3);
      Schema wanted = evolve(stored, random);
      Projection projection = new Projection(stored, wanted);
      for (Object row : new RandomData(stored, 4, seed)) {
        byte[] bytes = encode(stored, row, random.nextBoolean());
        byte[] projected = projection.apply(Bytes.of(bytes)).copy();
        assertThat(decode(wanted, wanted, projected))
            .as("seed %d: %s as %s", seed, stored, wanted)
            .isEqualTo(decode(stored, wanted, bytes));
      }
    }
  }

  @Test
  void identicalColumnsAreNotCopied() {
    Schema stored =
        SchemaBuilder.record("a").fields().requiredInt("x").optionalString("y").endRecord();
    Schema wanted =
        SchemaBuilder.record("b").fields().requiredLong("x").optionalString("y").endRecord();
    Bytes row = Bytes.of(new byte[] {2, 0});
    assertThat(new Projection(stored, wanted).apply(row)).isSameAs(row);
  }

  @Test
  void widensDecimalsAndTimestampsByValue() {
    Schema narrow =
        column(LogicalTypes.decimal(4, 2).addToSchema(Schema.createFixed("d", null, null, 2)));
    Schema wide =
        column(LogicalTypes.decimal(20, 5).addToSchema(Schema.createFixed("d", null, null, 9)));
    Schema variable =
        column(LogicalTypes.decimal(4, 2).addToSchema(Schema.create(Schema.Type.BYTES)));
    assertThat(convert(narrow, wide, new BigDecimal("-99.01")))
        .isEqualTo(new BigDecimal("-99.01000"));
    assertThat(convert(variable, narrow, new BigDecimal("-0.01")))
        .isEqualTo(new BigDecimal("-0.01"));
    assertThatThrownBy(() -> new Projection(wide, narrow))
        .hasMessageContainingAll("'c'", "decimal(20,5)", "decimal(4,2)");

    Schema millis =
        column(LogicalTypes.localTimestampMillis().addToSchema(Schema.create(Schema.Type.LONG)));
    Schema micros =
        column(LogicalTypes.localTimestampMicros().addToSchema(Schema.create(Schema.Type.LONG)));
    LocalDateTime time = LocalDateTime.parse("1969-12-31T23:59:59.123");
    assertThat(convert(millis, micros, time)).isEqualTo(time);
    assertThatThrownBy(() -> new Projection(micros, millis)).isInstanceOf(LakeException.class);
  }

  @Test
  void refusesWhatWouldLoseOrInventAValue() {
    Schema longs = column(Schema.create(Schema.Type.LONG));
    assertThatThrownBy(() -> new Projection(longs, column(Schema.create(Schema.Type.INT))))
        .hasMessageContaining("'c' is stored as long and cannot be read as int");
    assertThatThrownBy(() -> new Projection(Schemas.project(longs, List.of()), longs))
        .hasMessageContaining("'c' is NOT NULL");
    Projection required =
        new Projection(column(Schema.createUnion(NULL, Schema.create(Schema.Type.LONG))), longs);
    assertThatThrownBy(() -> required.apply(Bytes.of(new byte[] {0})))
        .hasMessageContaining("'c' holds a null");
  }

  @Test
  void refusesRecursiveAndVeryDeepSchemas() {
    String recursive =
        "{'type':'record','name':'r','fields':[{'name':'next','type':['null','r']}]}";
    String deep = "{'type':'array','items':".repeat(20_000) + "'int'" + "}".repeat(20_000);
    for (String json : List.of(recursive, deep)) {
      assertThatThrownBy(() -> Schemas.parseRecord(json.replace('\'', '"')))
          .isInstanceOf(MalformedDataException.class);
    }
  }

  private static Schema column(Schema type) {
    return SchemaBuilder.record("row").fields().name("c").type(type).noDefault().endRecord();
  }

  private static Object convert(Schema stored, Schema wanted, Object value) {
    Bytes row = Bytes.of(ScalarValues.encode(stored.getField("c"), value));
    return JavaValues.readRecord(
            wanted, new DatumInput().reset(new Projection(stored, wanted).apply(row)))
        .get("c");
  }

  private Schema record(Random random, int depth) {
    List<Schema.Field> fields = new ArrayList<>();
    for (int left = 1 + random.nextInt(5); left > 0; left--) {
      fields.add(new Schema.Field("f" + names++, type(random, depth - 1)));
    }
    return Schema.createRecord("r" + names++, null, null, false, fields);
  }

  private Schema type(Random random, int depth) {
    Schema type =
        switch (depth == 0 ? 3 + random.nextInt(6) : random.nextInt(9)) {
          case 0 -> record(random, depth);
          case 1 -> Schema.createArray(type(random, depth - 1));
          case 2 -> Schema.createMap(type(random, depth - 1));
          case 3 -> Schema.createFixed("x" + names++, null, null, 1 + random.nextInt(9));
          default -> Schema.create(SCALARS.get(random.nextInt(SCALARS.size())));
        };
    return random.nextBoolean() ? nullable(type, random) : type;
  }

  private static Schema nullable(Schema type, Random random) {
    return random.nextInt(4) == 0 ? Schema.createUnion(type, NULL) : Schema.createUnion(NULL, type);
  }

  private Schema evolve(Schema type, Random random) {
    return switch (type.getType()) {
      case UNION -> nullable(evolve(Schemas.valueType(type), random), random);
      case ARRAY -> Schema.createArray(evolveNested(type.getElementType(), random));
      case MAP -> Schema.createMap(evolveNested(type.getValueType(), random));
      case INT -> Schema.create(SCALARS.get(1 + random.nextInt(4)));
      case LONG -> Schema.create(SCALARS.get(2 + random.nextInt(3)));
      case FLOAT -> Schema.create(SCALARS.get(3 + random.nextInt(2)));
      case RECORD -> evolveRecord(type, random);
      default -> type;
    };
  }

  private Schema evolveNested(Schema type, Random random) {
    Schema evolved = random.nextBoolean() ? type : evolve(type, random);
    return !evolved.isUnion() && random.nextInt(5) == 0 ? nullable(evolved, random) : evolved;
  }

  private Schema evolveRecord(Schema record, Random random) {
    List<Schema.Field> fields = new ArrayList<>();
    for (Schema.Field field : record.getFields()) {
      if (random.nextInt(5) > 0) {
        fields.add(new Schema.Field(field.name(), evolveNested(field.schema(), random)));
      }
    }
    if (fields.isEmpty() || random.nextBoolean()) {
      Schema added = Schema.createUnion(NULL, Schemas.valueType(type(random, 1)));
      fields.add(
          random.nextInt(fields.size() + 1),
          new Schema.Field("f" + names++, added, null, Schema.Field.NULL_DEFAULT_VALUE));
    }
    if (random.nextInt(3) == 0) {
      Collections.shuffle(fields, random);
    }
    return Schema.createRecord(record.getName(), null, null, false, fields);
  }

  private static byte[] encode(Schema schema, Object row, boolean sizedBlocks) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder encoder =
        sizedBlocks
            ? EncoderFactory.get().blockingBinaryEncoder(bytes, null)
            : EncoderFactory.get().binaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema).write(row, encoder);
    encoder.flush();
    return bytes.toByteArray();
  }

  private static Object decode(Schema stored, Schema wanted, byte[] bytes) throws IOException {
    GenericData model = GenericData.get();
    return new GenericDatumReader<>(stored, wanted, model)
        .read(null, DecoderFactory.get().binaryDecoder(bytes, null));
  }
}
