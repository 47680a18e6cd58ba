package io.lake.ingest.input;

import io.lake.ingest.value.JsonNumber;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.ValueRange;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Kafka Connect writes times as counts and decimals as base64. Its schema says which is which. */
final class ConnectValues {
  private static final int MAX_SCALE = 1000;

  // PostgreSQL's driver has these for infinity, and Debezium passes them on in any unit.
  private static final long INFINITY = 9_223_372_036_825_200_000L;
  private static final long MINUS_INFINITY = -9_223_372_036_832_400_000L;
  private static final String LAST_DAY = "9999-12-31";
  private static final String FIRST_DAY = "0001-01-01";

  /** The range of PostgreSQL's dates. An infinite one comes as a count that has overflowed. */
  private static final ValueRange DAYS = ValueRange.of(-2_440_588, 2_145_042_905);

  private ConnectValues() {}

  /** The schema of a struct's field; null if there is none. */
  static @Nullable Object fieldOf(@Nullable Object struct, String name) {
    if (member(struct, "fields") instanceof List<?> fields) {
      for (Object field : fields) {
        if (name.equals(member(field, "field"))) {
          return field;
        }
      }
    }
    return null;
  }

  /** The value as a person would write it in JSON. */
  static @Nullable Object plain(@Nullable Object value, @Nullable Object schema) {
    if (value == null || schema == null) {
      return value;
    }
    if (value instanceof List<?> elements) {
      List<@Nullable Object> plain = new ArrayList<>();
      elements.forEach(element -> plain.add(plain(element, member(schema, "items"))));
      return plain;
    }
    return switch (String.valueOf(member(schema, "name"))) {
      case "io.debezium.time.Date", "org.apache.kafka.connect.data.Date" ->
          LocalDate.ofEpochDay(DAYS.checkValidValue(count(value), ChronoField.EPOCH_DAY))
              .toString();
      case "io.debezium.time.IsoDate",
          "io.debezium.time.IsoTime",
          "io.debezium.time.IsoTimestamp" ->
          value.toString().replaceFirst("Z$", "");
      case "io.debezium.time.ZonedTimestamp" ->
          switch (value.toString()) {
            case "infinity" -> LAST_DAY + "T00:00Z";
            case "-infinity" -> FIRST_DAY + "T00:00Z";
            default -> value;
          };
      case "io.debezium.time.Timestamp", "org.apache.kafka.connect.data.Timestamp" ->
          timestamp(value, ChronoUnit.MILLIS);
      case "io.debezium.time.MicroTimestamp" -> timestamp(value, ChronoUnit.MICROS);
      case "io.debezium.time.NanoTimestamp" -> timestamp(value, ChronoUnit.NANOS);
      case "io.debezium.time.Time", "org.apache.kafka.connect.data.Time" -> time(value, 1_000_000);
      case "io.debezium.time.MicroTime" -> time(value, 1000);
      case "io.debezium.time.NanoTime" -> time(value, 1);
      case "org.apache.kafka.connect.data.Decimal" ->
          value instanceof String
              ? decimal(value, member(member(schema, "parameters"), "scale"))
              : value;
      case "io.debezium.data.VariableScaleDecimal" ->
          member(value, "value") instanceof JsonNumber number
              ? number
              : decimal(member(value, "value"), member(value, "scale"));
      default -> value instanceof Map<?, ?> members ? struct(members, schema) : value;
    };
  }

  private static Map<String, @Nullable Object> struct(Map<?, ?> members, Object schema) {
    Object values = member(schema, "values");
    Map<String, @Nullable Object> plain = new LinkedHashMap<>();
    members.forEach(
        (name, value) ->
            plain.put(
                name.toString(),
                plain(value, values != null ? values : fieldOf(schema, name.toString()))));
    return plain;
  }

  private static String timestamp(Object value, ChronoUnit unit) {
    if (count(value) == INFINITY || count(value) == MINUS_INFINITY) {
      return (count(value) > 0 ? LAST_DAY : FIRST_DAY) + "T00:00";
    }
    return LocalDateTime.ofInstant(Instant.EPOCH.plus(count(value), unit), ZoneOffset.UTC)
        .toString();
  }

  private static String time(Object value, long nanosPerUnit) {
    long nanos = Math.multiplyExact(count(value), nanosPerUnit);
    if (nanos >= 0 && nanos < Duration.ofDays(1).toNanos()) {
      return LocalTime.ofNanoOfDay(nanos).toString();
    }
    // Databases also have 24:00 and spans of time, which only a text column can take.
    Duration span = Duration.ofNanos(nanos).abs();
    return (nanos < 0 ? "-" : "")
        + String.format(Locale.ROOT, "%02d", span.toHours())
        + LocalTime.ofNanoOfDay(span.minusHours(span.toHours()).toNanos()).toString().substring(2);
  }

  private static JsonNumber decimal(@Nullable Object base64, @Nullable Object scale) {
    if (!(base64 instanceof String text) || count(scale) > MAX_SCALE || count(scale) < -MAX_SCALE) {
      throw new IllegalArgumentException();
    }
    BigInteger digits = new BigInteger(Base64.getDecoder().decode(text));
    return new JsonNumber(new BigDecimal(digits, (int) count(scale)).toPlainString());
  }

  private static long count(@Nullable Object value) {
    return Long.parseLong(String.valueOf(value));
  }

  static @Nullable Object member(@Nullable Object object, String name) {
    return object instanceof Map<?, ?> members ? members.get(name) : null;
  }
}
