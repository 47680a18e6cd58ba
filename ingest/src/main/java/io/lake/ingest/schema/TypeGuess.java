package io.lake.ingest.schema;

import static java.util.Objects.requireNonNull;

import io.lake.ingest.value.JsonNumber;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;
import java.time.temporal.ChronoField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** Finds the type of one column: the most specific one that loses nothing of any of its values. */
public final class TypeGuess {
  private static final int MAX_FIELDS = 1000;
  private static final Pattern FIELD_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
  private static final Pattern LOOKS_SPELLED =
      Pattern.compile("[,'’%\\p{Sc}]|^-?[1-9]\\d{0,2}([.\\h]\\d{3})+(\\.\\d+)?$");
  private static final LogicalType STRING = VarCharType.STRING_TYPE;

  private enum Kind {
    BOOLEAN,
    NUMBER,
    DATE,
    TIMESTAMP,
    INSTANT,
    ARRAY,
    ROW,
    TEXT
  }

  private final TextFormats formats;
  private final NumberRange numbers = new NumberRange();
  private final Map<String, TypeGuess> fields = new LinkedHashMap<>();
  private @Nullable TypeGuess element;
  private @Nullable Kind kind;
  private @Nullable String whyText;
  private @Nullable String quotedNumber;
  private boolean oddSpelling;
  private boolean respelled;
  private boolean decimalPoint;
  private @Nullable String doubt;

  /** Whether some number could be nothing else, unlike {@code (1)} or {@code inf}. */
  private boolean surelyNumber;

  public TypeGuess(TextFormats formats) {
    this.formats = formats;
  }

  /**
   * Takes one more value into account.
   *
   * @param untyped whether a string may stand for a number or a boolean
   * @param position where the value is, asked for only when it explains something
   */
  public void add(@Nullable Object value, boolean untyped, Supplier<String> position) {
    if (value == null || kind == Kind.TEXT) {
      return;
    }
    if (value instanceof String text && text.isBlank() && untyped) {
      return;
    }
    Kind found = classify(value, untyped, position);
    if (found == Kind.NUMBER
        && !decimalPoint
        && value instanceof String text
        && text.contains(".")) {
      decimalPoint =
          formats.numbers().isSettled()
              || NumberText.normalize(text.strip(), TextFormats.Numbers.DOUBTFUL) != null;
      if (doubt == null && !decimalPoint) {
        doubt =
            sighting(position, text)
                + "."
                + NumberText.advice(text.strip(), TextFormats.Numbers.DOUBTFUL);
      }
    }
    oddSpelling =
        found == Kind.TEXT
            && value instanceof String text
            && FormatGuess.needsAnother(text, formats);
    if (kind == null || kind == found) {
      kind = found;
      if (found == Kind.TEXT && !untyped && value instanceof String text && isNumber(text)) {
        quotedNumber =
            position.get()
                + " has the number "
                + text
                + " in quotes. To store numbers, give --schema.";
      }
      if (found == Kind.TEXT && value instanceof String text && !advice(text.strip()).isEmpty()) {
        whyText = sighting(position, text) + "." + advice(text.strip());
      }
    } else if (isWallClock(kind) && isWallClock(found)) {
      kind = Kind.TIMESTAMP;
    } else {
      kind = Kind.TEXT;
      String text = ValueText.of(value);
      whyText = sighting(position, text) + ", unlike the values before it." + advice(text.strip());
    }
  }

  /** The start of a sentence about a value of the input. */
  static String sighting(Supplier<String> position, String text) {
    return position.get() + " has " + Text.quote(text);
  }

  private static boolean isNumber(String text) {
    return text.equals(NumberText.normalize(text, TextFormats.Numbers.PLAIN))
        && NumberRange.isCanonical(text);
  }

  private String advice(String text) {
    String date = DateTimeText.advice(text, formats);
    return date.isEmpty() && LOOKS_SPELLED.matcher(text).find()
        ? NumberText.advice(text, formats.numbers())
        : date;
  }

  private static boolean isWallClock(Kind kind) {
    return kind == Kind.DATE || kind == Kind.TIMESTAMP;
  }

  private Kind classify(Object value, boolean untyped, Supplier<String> position) {
    if (value instanceof String text) {
      return untyped ? classifyUntyped(text.strip()) : classifyMoment(text);
    }
    if (value instanceof Boolean) {
      return Kind.BOOLEAN;
    }
    if (value instanceof List<?> elements) {
      TypeGuess all = element == null ? new TypeGuess(formats) : element;
      element = all;
      elements.forEach(each -> all.add(each, false, position));
      return Kind.ARRAY;
    }
    if (value instanceof Map<?, ?> members) {
      members.forEach(
          (name, each) ->
              fields
                  .computeIfAbsent(name.toString(), unused -> new TypeGuess(formats))
                  .add(each, false, position));
      return fields.size() > MAX_FIELDS ? Kind.TEXT : Kind.ROW;
    }
    if (value instanceof JsonNumber || value instanceof Number) {
      return addNumber(
              value.toString(), NumberText.normalize(value.toString(), TextFormats.Numbers.PLAIN))
          ? Kind.NUMBER
          : Kind.TEXT;
    }
    return classifyMoment(ValueText.of(value));
  }

  private Kind classifyUntyped(String text) {
    if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
      return Kind.BOOLEAN;
    }
    if (kind == null || kind == Kind.NUMBER) {
      String number = NumberText.normalize(text, formats.numbers());
      if ((number == null || NumberRange.isCanonical(number)) && addNumber(text, number)) {
        return Kind.NUMBER;
      }
    }
    return classifyMoment(text);
  }

  private boolean addNumber(String text, @Nullable String number) {
    if (number != null) {
      numbers.add(number);
      respelled |= !number.equals(text);
      surelyNumber |= Character.isDigit(text.charAt(text.length() - 1)) || number.contains(".");
      return true;
    }
    if (NumberText.nonFinite(text) != null) {
      surelyNumber |= text.equals("NaN") || text.endsWith("Infinity");
      numbers.addNonFinite();
      return true;
    }
    return false;
  }

  private Kind classifyMoment(String text) {
    DateTimeText moment = DateTimeText.parse(text, formats.dateOrder());
    if (moment == null
        || moment.dateTime().get(ChronoField.NANO_OF_SECOND) % 1000 != 0
        || Math.abs(moment.date().getYear()) > 9999) {
      return Kind.TEXT;
    }
    return moment.offset() != null
        ? Kind.INSTANT
        : moment.time() != null ? Kind.TIMESTAMP : Kind.DATE;
  }

  /** Whether the column is text because of a number or a date in another spelling. */
  public boolean hasOddSpelling() {
    return oddSpelling;
  }

  /** The type of a key column, under which values that are spelled differently stay different. */
  public LogicalType keyType() {
    return kind == Kind.NUMBER && (respelled || numbers.mayMergeSpellings()) ? STRING : type();
  }

  /** The type for a stored column to grow towards, which is never from exact to floating. */
  public LogicalType exactType() {
    return kind == Kind.NUMBER ? Objects.requireNonNullElse(numbers.exactType(), STRING) : type();
  }

  public LogicalType type() {
    return switch (kind == null ? Kind.TEXT : kind) {
      case BOOLEAN -> new BooleanType();
      case NUMBER -> surelyNumber ? Objects.requireNonNullElse(numbers.type(), STRING) : STRING;
      case DATE -> new DateType();
      case TIMESTAMP -> new TimestampType(6);
      case INSTANT -> new LocalZonedTimestampType(6);
      case ARRAY -> new ArrayType(Widening.withFullRoom(requireNonNull(element).type()));
      case ROW -> rowType();
      case TEXT -> STRING;
    };
  }

  /** Why a column whose values look like numbers or dates is text, if that is so. */
  public Optional<String> whyText() {
    if (kind == null) {
      return Optional.of("it has no values yet. To give it another type, use --schema.");
    }
    if (kind == Kind.NUMBER && numbers.type() == null) {
      return Optional.of("no numeric type holds all its numbers exactly.");
    }
    return Optional.ofNullable(whyText);
  }

  /** Whether some number has a point that cannot mark thousands. */
  public boolean showsDecimalPoint() {
    return decimalPoint;
  }

  /** A place that has a number such as {@code 1.200}, if every point of the column is like it. */
  public Optional<String> doubt() {
    return Optional.ofNullable(decimalPoint ? null : doubt);
  }

  /** Like {@link #whyText}, for numbers that the input itself calls text. */
  public Optional<String> whyQuoted() {
    return Optional.ofNullable(quotedNumber);
  }

  /** Objects whose members cannot be a table's fields are kept as JSON text. */
  private LogicalType rowType() {
    Set<String> names = fields.keySet();
    boolean usable =
        !names.isEmpty()
            && names.stream().allMatch(FIELD_NAME.asMatchPredicate())
            && names.stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().count()
                == names.size();
    if (!usable) {
      return STRING;
    }
    return new RowType(
        fields.entrySet().stream()
            .map(
                field ->
                    new RowType.RowField(
                        field.getKey(), Widening.withFullRoom(field.getValue().type())))
            .toList());
  }
}
