package io.lake.table.spi.common;

import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Puts users' text into messages. */
public final class Text {
  private static final int LONGEST = 120;

  private Text() {}

  /** Quotes a value, shortened and with control characters escaped so that it stays text. */
  public static String quote(String value) {
    StringBuilder out = new StringBuilder("'");
    value
        .codePoints()
        .limit(LONGEST)
        .forEach(
            c -> {
              if (Character.isISOControl(c)) {
                out.append(String.format(Locale.ROOT, "\\u%04x", c));
              } else {
                out.appendCodePoint(c);
              }
            });
    return out.append(value.codePointCount(0, value.length()) > LONGEST ? "...'" : "'").toString();
  }

  /** Levenshtein's edit distance, to suggest what a misspelled name meant. */
  public static int distance(String from, String to) {
    return LevenshteinDistance.getDefaultInstance().apply(from, to);
  }

  /** Formats a count with its noun: {@code 1 row}, {@code 12,000 rows}. */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Formats bytes in the largest unit that they fill: {@code 512 B}, {@code 1.5 MB}. */
  public static String size(long bytes) {
    int unit = (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
    return unit == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %cB", (double) bytes / (1L << (10 * unit)), " KMGTPE".charAt(unit));
  }

  /**
   * Formats a length of time in the largest unit of which it has two: {@code 90 s}, {@code 3 h}.
   */
  public static String duration(long seconds) {
    return seconds < 120
        ? seconds + " s"
        : seconds < 7200
            ? seconds / 60 + " min"
            : seconds < 172_800 ? seconds / 3600 + " h" : seconds / 86_400 + " days";
  }
}
