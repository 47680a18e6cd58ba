package io.lake.ingest.input;

import static io.lake.ingest.input.ConnectValues.member;

import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.Widening;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** The column types that Kafka Connect's schemas declare. */
final class ConnectTypes {
  private static final String VARIABLE_SCALE = "io.debezium.data.VariableScaleDecimal";

  private ConnectTypes() {}

  /**
   * Null if the schema does not say.
   *
   * @param value the column's, as the event has it. A decimal with no declared scale takes its own.
   */
  static @Nullable LogicalType ofColumn(@Nullable Object schema, @Nullable Object value) {
    if (VARIABLE_SCALE.equals(member(schema, "name"))) {
      return Widening.decimal(0, Math.max(0, number(member(value, "scale"), 0)));
    }
    return of(schema);
  }

  private static @Nullable LogicalType of(@Nullable Object schema) {
    return switch (String.valueOf(member(schema, "name"))) {
      case "io.debezium.time.Date",
          "io.debezium.time.IsoDate",
          "org.apache.kafka.connect.data.Date" ->
          new DateType();
      case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
          new TimestampType(3);
      case "io.debezium.time.MicroTimestamp",
          "io.debezium.time.NanoTimestamp",
          "io.debezium.time.IsoTimestamp" ->
          new TimestampType(6);
      case "io.debezium.time.ZonedTimestamp" -> new LocalZonedTimestampType(6);
      case "io.debezium.time.Time",
          "io.debezium.time.MicroTime",
          "io.debezium.time.NanoTime",
          "io.debezium.time.IsoTime",
          "org.apache.kafka.connect.data.Time" ->
          new TimeType(3);
      case "org.apache.kafka.connect.data.Decimal" -> decimal(member(schema, "parameters"));
      case VARIABLE_SCALE -> Widening.withFullRoom(Widening.decimal(0, 0));
      default -> unnamed(schema);
    };
  }

  private static @Nullable LogicalType unnamed(@Nullable Object schema) {
    return switch (String.valueOf(member(schema, "type"))) {
      case "boolean" -> new BooleanType();
      case "int8" -> new TinyIntType();
      case "int16" -> new SmallIntType();
      case "int32" -> new IntType();
      case "int64" -> new BigIntType();
      case "float" -> new FloatType();
      case "double" -> new DoubleType();
      case "string" -> VarCharType.STRING_TYPE;
      case "bytes" -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
      case "array" -> {
        LogicalType element = of(member(schema, "items"));
        yield element == null ? null : new ArrayType(element);
      }
      case "map" -> {
        LogicalType values = of(member(schema, "values"));
        yield values == null || !"string".equals(member(member(schema, "keys"), "type"))
            ? null
            : new MapType(VarCharType.STRING_TYPE, values);
      }
      case "struct" -> member(schema, "fields") instanceof List<?> fields ? row(fields) : null;
      default -> null;
    };
  }

  private static @Nullable LogicalType row(List<?> fields) {
    List<RowType.RowField> typed = new ArrayList<>();
    for (Object field : fields) {
      LogicalType type = of(field);
      if (type == null) {
        return null;
      }
      typed.add(
          new RowType.RowField(ColumnNames.forTable(String.valueOf(member(field, "field"))), type));
    }
    return typed.isEmpty() ? null : new RowType(typed);
  }

  /** A database may have more digits than a table, and a scale below zero or above them all. */
  private static LogicalType decimal(@Nullable Object parameters) {
    int most = DecimalType.MAX_PRECISION;
    int scale = number(member(parameters, "scale"), 0);
    int whole = Math.max(0, number(member(parameters, "connect.decimal.precision"), most) - scale);
    int fraction = Math.max(0, scale);
    if (fraction > most) {
      return VarCharType.STRING_TYPE;
    }
    return new DecimalType(Math.max(1, Math.min(most, whole + fraction)), fraction);
  }

  private static int number(@Nullable Object value, int otherwise) {
    String text = Objects.toString(value);
    return text.matches("-?\\d{1,6}") ? Integer.parseInt(text) : otherwise;
  }
}
