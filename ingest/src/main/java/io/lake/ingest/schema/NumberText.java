package io.lake.ingest.schema;

import io.lake.ingest.schema.TextFormats.Numbers;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads numbers from text, exactly. */
public final class NumberText {
  private static final int LONGEST = 1100;
  private static final char MINUS_SIGN = 0x2212;
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d{1,4})?");
  private static final Pattern WITH_DECIMAL_COMMA = grouped("[.'’\\h]", ",");
  private static final Pattern WITH_DECIMAL_POINT = grouped("[,'’\\h]", "\\.");
  private static final Pattern FULL_WIDTH = Pattern.compile("[＋-．０-９]+");
  private static final Pattern GROUP_MARKS = Pattern.compile("['’\\h]");
  private static final Pattern EITHER_MARK = Pattern.compile("[+-]?[1-9]\\d{0,2}\\.\\d{3}");
  private static final Pattern WITH_UNIT =
      Pattern.compile("[-(]?\\p{Sc}\\h?-?\\d[\\d.,]*\\)?|[+-]?\\d[\\d.,\\h]*[%\\p{Sc}]");
  private static final Pattern WITH_SEPARATORS = Pattern.compile("[+-]?\\d[\\d.,'\\h]*\\d");

  private NumberText() {}

  /** Thousands, or the groups of two that India has above them. */
  private static Pattern grouped(String separator, String mark) {
    return Pattern.compile(
        "[+-]?(?:\\d+|[1-9]\\d{0,2}(?:%1$s\\d{3})+|[1-9]\\d?(?:%1$s\\d\\d)+%1$s\\d{3})(?:%2$s\\d+)?(?:[eE][+-]?\\d+)?"
            .formatted(separator, mark));
  }

  /** The number in Java's spelling, or null if the text is not one. */
  public static @Nullable String normalize(String text, Numbers formats) {
    if (isPlainInteger(text)) {
      return text;
    }
    String number = withPlainSigns(text);
    if (number.length() > LONGEST
        || (formats == Numbers.DOUBTFUL && EITHER_MARK.matcher(number).matches())) {
      return null;
    }
    if (formats == Numbers.COMMA) {
      if (!WITH_DECIMAL_COMMA.matcher(number).matches()) {
        return null;
      }
      number = GROUP_MARKS.matcher(number).replaceAll("").replace(".", "").replace(',', '.');
    } else if (formats == Numbers.POINT && WITH_DECIMAL_POINT.matcher(number).matches()) {
      number = GROUP_MARKS.matcher(number).replaceAll("").replace(",", "");
    }
    return NUMBER.matcher(number).matches() ? number : null;
  }

  /** Takes full-width digits and an accountant's {@code (7.25)} and {@code 7.25-} to ASCII. */
  private static String withPlainSigns(String text) {
    String number = text;
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 127) {
        number = FULL_WIDTH.matcher(text.replace(MINUS_SIGN, '-')).replaceAll(NumberText::narrow);
        break;
      }
    }
    if (number.startsWith("(") && number.endsWith(")")) {
      return "-" + number.substring(1, number.length() - 1);
    }
    return number.endsWith("-") ? "-" + number.substring(0, number.length() - 1) : number;
  }

  private static String narrow(MatchResult wide) {
    return Normalizer.normalize(wide.group(), Normalizer.Form.NFKC);
  }

  /** Whether the text is an optional minus and up to 18 digits, and so fits in a long. */
  static boolean isPlainInteger(String text) {
    int start = text.startsWith("-") ? 1 : 0;
    if (text.length() == start || text.length() - start > 18) {
      return false;
    }
    for (int i = start; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return true;
  }

  /** Whether the text starts as {@code 007} does, and so is a code rather than a number. */
  public static boolean isPadded(String text) {
    return text.length() > 1 && text.charAt(0) == '0' && Character.isDigit(text.charAt(1));
  }

  /** NaN and the infinities, which only floating-point columns hold. */
  static @Nullable Double nonFinite(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "nan" -> Double.NaN;
      case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
      default -> null;
    };
  }

  /** The way out for a text that is not a number. */
  static String advice(String text, Numbers formats) {
    if (text.length() > LONGEST) {
      return "";
    }
    if (WITH_UNIT.matcher(text).matches()) {
      return " A number has no currency or percent sign. Remove it in the file, or in a query over the text.";
    }
    if (!WITH_SEPARATORS.matcher(text).matches()) {
      return "";
    }
    return switch (formats) {
      case COMMA -> " Its column's numbers are written 1.234,5 or 1234,5.";
      case POINT -> " Its column's numbers are written 1,234.5 or 1234.5.";
      case PLAIN, DOUBTFUL ->
          " Say which mark groups the thousands: give --decimal-comma for 1.234,5, or --decimal-comma=false for 1,234.5.";
    };
  }
}
