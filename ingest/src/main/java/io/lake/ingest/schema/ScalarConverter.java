package io.lake.ingest.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.ingest.value.JsonNumber;
import io.lake.ingest.value.ValueText;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Base64;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * Converts a value to Flink's form of one scalar type. A value of another type goes by way of its
 * text, so every input format follows the same rules. Nothing is rounded or cut, except that a
 * floating-point column takes the nearest number.
 */
final class ScalarConverter implements Converter {
  private static final int NANOS_PER_MILLI = 1_000_000;
  private static final int MILLIS_PER_DAY = 86_400_000;

  private final LogicalType type;
  private final TextFormats formats;

  ScalarConverter(LogicalType type, TextFormats formats) {
    this.type = type;
    this.formats = formats;
  }

  @Override
  public @Nullable Object convert(Object value) {
    return switch (type.getTypeRoot()) {
      case CHAR, VARCHAR -> string(value);
      case BINARY, VARBINARY -> binary(value);
      default -> value instanceof String text && text.isBlank() ? null : nonText(value);
    };
  }

  private Object nonText(Object value) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> value instanceof Boolean ? value : bool(value);
      case TINYINT -> Byte.valueOf((byte) integer(value, Byte.MIN_VALUE, Byte.MAX_VALUE));
      case SMALLINT -> Short.valueOf((short) integer(value, Short.MIN_VALUE, Short.MAX_VALUE));
      case INTEGER -> Integer.valueOf((int) integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE));
      case BIGINT -> Long.valueOf(integer(value, Long.MIN_VALUE, Long.MAX_VALUE));
      case FLOAT -> value instanceof Float ? value : floating(value, Float::valueOf);
      case DOUBLE -> value instanceof Double ? value : floating(value, Double::valueOf);
      case DECIMAL -> decimal(value, (DecimalType) type);
      case DATE -> Integer.valueOf(date(value));
      case TIME_WITHOUT_TIME_ZONE -> Integer.valueOf(timeOfDay(value));
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(value);
      default -> throw new IllegalStateException("A table has no column of type " + type);
    };
  }

  private StringData string(Object value) {
    String text;
    try {
      text =
          value instanceof byte[] bytes
              ? UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString()
              : ValueText.of(value);
    } catch (CharacterCodingException e) {
      throw notA(value, " Its bytes are not UTF-8.");
    }
    int limit = LogicalTypeChecks.getLength(type);
    if (text.length() > limit && text.codePointCount(0, text.length()) > limit) {
      throw doesNotFit(value, "it is too long");
    }
    return StringData.fromString(text);
  }

  private byte[] binary(Object value) {
    byte[] bytes;
    try {
      bytes = value instanceof byte[] raw ? raw : Base64.getDecoder().decode(text(value));
    } catch (IllegalArgumentException e) {
      throw notA(value, " Write bytes in base64.");
    }
    if (bytes.length > LogicalTypeChecks.getLength(type)) {
      throw doesNotFit(value, "it is too long");
    }
    return bytes;
  }

  private Boolean bool(Object value) {
    return switch (text(value).toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> throw notA(value, " Write true or false.");
    };
  }

  private long integer(Object value, long least, long greatest) {
    long result;
    if (value instanceof Long || value instanceof Integer) {
      result = ((Number) value).longValue();
    } else {
      String number = number(value);
      if (value instanceof String
          && formats.numbers() == TextFormats.Numbers.PLAIN
          && NumberText.normalize(number, TextFormats.Numbers.DOUBTFUL) == null) {
        throw notA(
            value,
            " Its point could mark thousands: give --decimal-comma if it does, or else --decimal-comma=false.");
      }
      try {
        result =
            NumberText.isPlainInteger(number)
                ? Long.parseLong(number)
                : new BigDecimal(number).longValueExact();
      } catch (ArithmeticException e) {
        boolean whole = new BigDecimal(number).stripTrailingZeros().scale() <= 0;
        throw doesNotFit(value, whole ? "it is out of range" : "it is not a whole number");
      }
    }
    if (result < least || result > greatest) {
      throw doesNotFit(value, "it is out of range");
    }
    return result;
  }

  private Number floating(Object value, Function<String, Number> parse) {
    Double nonFinite = NumberText.nonFinite(text(value));
    if (nonFinite != null) {
      return parse.apply(nonFinite.toString());
    }
    String number = number(value);
    Number result = parse.apply(number);
    if (Double.isInfinite(result.doubleValue())
        || (result.doubleValue() == 0 && new BigDecimal(number).signum() != 0)) {
      throw doesNotFit(value, "it is out of range");
    }
    return result;
  }

  private DecimalData decimal(Object value, DecimalType target) {
    BigDecimal number = value instanceof BigDecimal typed ? typed : new BigDecimal(number(value));
    BigDecimal scaled = number.setScale(target.getScale(), RoundingMode.DOWN);
    if (scaled.compareTo(number) != 0) {
      throw doesNotFit(
          value, "it has too many digits after the point", BadValueException.Kind.TOO_FINE);
    }
    DecimalData result =
        DecimalData.fromBigDecimal(scaled, target.getPrecision(), target.getScale());
    if (result == null) {
      throw doesNotFit(value, "it is out of range");
    }
    return result;
  }

  private String number(Object value) {
    String number =
        NumberText.normalize(
            text(value), value instanceof String ? formats.numbers() : TextFormats.Numbers.PLAIN);
    if (number == null) {
      throw notA(value, NumberText.advice(text(value), formats.numbers()));
    }
    return number;
  }

  private int date(Object value) {
    DateTimeText moment = moment(value, "2024-01-31");
    if (!moment.dateTime().toLocalTime().equals(LocalTime.MIDNIGHT) || !isUtcOrUnzoned(moment)) {
      throw doesNotFit(value, "it has a time of day");
    }
    long day = moment.date().toEpochDay();
    if (day != (int) day) {
      throw doesNotFit(value, "it is out of range");
    }
    return (int) day;
  }

  private int timeOfDay(Object value) {
    if (value instanceof Integer || value instanceof JsonNumber) {
      return (int) integer(value, 0, MILLIS_PER_DAY - 1);
    }
    LocalTime time = DateTimeText.parseTimeOfDay(text(value));
    if (time == null) {
      throw notA(value, " Write it as 23:59:00.");
    }
    checkFraction(value, time.get(ChronoField.NANO_OF_SECOND));
    if (time.toNanoOfDay() % NANOS_PER_MILLI != 0) {
      throw doesNotFit(value, "Flink keeps a time of day only to the millisecond");
    }
    return (int) (time.toNanoOfDay() / NANOS_PER_MILLI);
  }

  private TimestampData timestamp(Object value) {
    DateTimeText moment = moment(value, "2024-01-31 23:59:00");
    if (type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) && !isUtcOrUnzoned(moment)) {
      throw doesNotFit(
          value, "it has an offset, which only a TIMESTAMP_LTZ column takes into account");
    }
    if (Math.abs(moment.date().getYear()) > 290_000) {
      throw doesNotFit(value, "it is out of range");
    }
    checkFraction(value, moment.dateTime().get(ChronoField.NANO_OF_SECOND));
    return TimestampData.fromInstant(
        moment.dateTime().toInstant(Objects.requireNonNullElse(moment.offset(), ZoneOffset.UTC)));
  }

  private DateTimeText moment(Object value, String example) {
    if (value instanceof LocalDate date) {
      return new DateTimeText(date, null, null);
    }
    if (value instanceof LocalDateTime time) {
      return new DateTimeText(time.toLocalDate(), time.toLocalTime(), null);
    }
    if (value instanceof Instant instant) {
      return moment(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), example);
    }
    DateTimeText moment = DateTimeText.parse(text(value), formats.dateOrder());
    if (moment == null) {
      String advice = DateTimeText.advice(text(value), formats);
      throw notA(value, advice.isEmpty() ? " Write it as " + example + "." : advice);
    }
    return moment;
  }

  private static boolean isUtcOrUnzoned(DateTimeText moment) {
    return moment.offset() == null || moment.offset().equals(ZoneOffset.UTC);
  }

  private void checkFraction(Object value, int nanos) {
    if (nanos != 0 && nanos % (int) Math.pow(10, 9 - LogicalTypeChecks.getPrecision(type)) != 0) {
      throw doesNotFit(value, "its seconds have too many digits after the point");
    }
  }

  private static String text(Object value) {
    return ValueText.of(value).strip();
  }

  private BadValueException notA(Object value, String advice) {
    return new BadValueException(
        value,
        "is not a valid " + SchemaText.of(type) + "." + advice,
        advice.contains(" --") ? BadValueException.Kind.AMBIGUOUS : BadValueException.Kind.OTHER);
  }

  private BadValueException doesNotFit(Object value, String reason) {
    return doesNotFit(value, reason, BadValueException.Kind.OTHER);
  }

  private BadValueException doesNotFit(Object value, String reason, BadValueException.Kind kind) {
    return new BadValueException(
        value, "does not fit in " + SchemaText.of(type) + ": " + reason + ".", kind);
  }
}
