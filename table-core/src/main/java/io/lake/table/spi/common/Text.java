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
}
