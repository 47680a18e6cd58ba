package io.lake.flink.internal.convert;

import io.lake.LakeException;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Converts generic or generated Avro records, which reach Lake only as schema text and bytes. */
public final class FromAvro<T> implements MapFunction<T, RowData> {
  private static final long serialVersionUID = 1L;

  private record Codec(UsersAvro avro, RowDecoder decoder) {}

  private final RowType type;
  private transient @Nullable Codec codec;

  public FromAvro(RowType type) {
    this.type = type;
  }

  /** The type of records that have this schema. */
  public static RowType rowType(String schemaJson) {
    return AvroSchemas.toRowType(parse(schemaJson));
  }

  @Override
  public RowData map(T record) {
    try {
      if (codec == null || !codec.avro().accepts(record)) {
        codec = codecFor(record);
      }
      return codec.decoder().decode(Bytes.of(codec.avro().encode(record)));
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new LakeException(
          "The sink was given a "
              + record.getClass().getName()
              + ", which is not an Avro record. Send GenericRecord or a class that Avro generated.",
          e);
    }
  }

  private Codec codecFor(T record) throws ReflectiveOperationException {
    UsersAvro avro = new UsersAvro(record);
    Schema schema = parse(avro.schemaJson());
    RowType actual = AvroSchemas.toRowType(schema);
    if (!actual.equals(type)) {
      throw new LakeException(
          "An Avro record has the columns "
              + actual.asSummaryString()
              + ", but the sink's schema has "
              + type.asSummaryString()
              + ". Read the records with the sink's schema.");
    }
    return new Codec(avro, new RowDecoder(type, schema));
  }

  private static Schema parse(String json) {
    try {
      return new Schema.Parser().parse(json);
    } catch (AvroRuntimeException e) {
      throw new LakeException(
          Text.quote(json) + " is not an Avro schema. Pass the text of Schema.toString().", e);
    }
  }
}
