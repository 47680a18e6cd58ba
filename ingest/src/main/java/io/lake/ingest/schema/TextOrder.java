package io.lake.ingest.schema;

import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Watches a column for signs that its order as text is not the order that was meant. Words pass,
 * and so do codes of one width, such as padded numbers.
 */
public final class TextOrder {
  private static final Pattern DIGIT = Pattern.compile("\\d");
  private static final Pattern YEAR_NOT_FIRST =
      Pattern.compile(
          "(?i)^\\d\\d?[-/.]\\d\\d?[-/.]\\d\\d|\\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ,./-]+\\d");

  private @Nullable String first;
  private @Nullable String otherWidth;
  private boolean anyDigit;
  private @Nullable String date;

  /** The position is asked for only when it explains something. */
  public void add(@Nullable Object value, Supplier<String> position) {
    if (value == null) {
      return;
    }
    String text = ValueText.of(value);
    anyDigit = anyDigit || DIGIT.matcher(text).find();
    if (first == null) {
      first = text;
      if (YEAR_NOT_FIRST.matcher(text.strip()).find()) {
        date = TypeGuess.sighting(position, text) + ", a date that does not sort as text.";
      }
    } else if (otherWidth == null && text.length() != first.length()) {
      otherWidth =
          TypeGuess.sighting(position, text)
              + ", which is not as long as the first value, "
              + Text.quote(first)
              + ".";
    }
  }

  /** Why the values should not be compared as text, if that is so. */
  public Optional<String> objection() {
    return Optional.ofNullable(date != null ? date : anyDigit ? otherWidth : null);
  }
}
