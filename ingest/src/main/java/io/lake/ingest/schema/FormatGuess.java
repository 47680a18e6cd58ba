package io.lake.ingest.schema;

import io.lake.ingest.schema.TextFormats.DateOrder;
import io.lake.ingest.schema.TextFormats.Numbers;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds how one column is spelled, by ruling out each spelling in which one of its values cannot be
 * read. So {@code 31/01/2024} settles the {@code 01/02/2024} beside it.
 */
public final class FormatGuess {
  private final Set<Numbers> marks = EnumSet.of(Numbers.POINT, Numbers.COMMA);
  private final Set<DateOrder> orders = EnumSet.allOf(DateOrder.class);
  private final Set<Numbers> marksInFile = EnumSet.of(Numbers.POINT, Numbers.COMMA);

  /** The marks that would decide a value of the current file, and so need its own evidence. */
  private final Set<Numbers> decisive = EnumSet.noneOf(Numbers.class);

  /** The marks that a file or a value speaks against, or has no evidence for. */
  private final Set<Numbers> unproven = EnumSet.noneOf(Numbers.class);

  private boolean allNumbers = true;
  private boolean allDates = true;
  private boolean anyMark;
  private boolean commaIsDecimal;

  /** Whether a number has no plain space in it, as all the codes of a column such as 123 456 do. */
  private boolean anyUnspaced;

  private boolean anyGrouped;

  /** Whether the text is a number or a date only in a spelling that has not been ruled out. */
  public static boolean needsAnother(String value, TextFormats formats) {
    String text = value.strip();
    FormatGuess guess = new FormatGuess();
    guess.add(text, true, false);
    return (guess.allNumbers && NumberText.normalize(text, formats.numbers()) == null)
        || (guess.allDates && DateTimeText.parse(text, formats.dateOrder()) == null);
  }

  /**
   * Takes one more of the column's values into account.
   *
   * @param untyped whether the text may stand for a number
   * @param amongCommas whether commas also separate the input's values, so that {@code "1,2"} may
   *     be a list
   */
  public void add(String value, boolean untyped, boolean amongCommas) {
    String text = value.strip();
    if (text.isEmpty()) {
      return;
    }
    Set<Numbers> readers = EnumSet.of(Numbers.POINT, Numbers.COMMA);
    readers.removeIf(mark -> !untyped || NumberText.normalize(text, mark) == null);
    boolean number = !readers.isEmpty();
    if (number && !narrow(marks, readers::contains)) {
      unproven.addAll(marks);
    }
    narrow(marksInFile, readers::contains);
    if (readers.size() > 1 && (text.contains(".") || text.contains(","))) {
      decisive.add(Numbers.COMMA);
      if (text.contains(",") && !amongCommas) {
        decisive.add(Numbers.POINT);
      }
    }
    allNumbers &= number;
    allDates &= !number && narrow(orders, order -> DateTimeText.parse(text, order) != null);
    if (number) {
      anyUnspaced |= !text.contains(" ");
      anyGrouped |= NumberText.normalize(text, Numbers.PLAIN) == null;
      anyMark |= text.contains(",") || text.contains(".");
      commaIsDecimal |= text.contains(",") && (!amongCommas || text.contains("."));
    }
  }

  /** One file's decimal comma says nothing of the {@code 1.250} in another. */
  public void endFile() {
    if (marksInFile.size() > 1) {
      unproven.addAll(decisive);
    }
    decisive.clear();
    marksInFile.addAll(List.of(Numbers.POINT, Numbers.COMMA));
  }

  /** Keeps the candidates that can read a value. Returns false, and keeps all, if none can. */
  private static <T extends Enum<T>> boolean narrow(Set<T> candidates, Predicate<T> reads) {
    if (candidates.stream().noneMatch(reads)) {
      return false;
    }
    candidates.removeIf(reads.negate());
    return true;
  }

  public Optional<Numbers> numbers() {
    if (allNumbers && !anyMark && anyGrouped && anyUnspaced) {
      // Whole numbers in groups, such as 1 500, are the same with either decimal mark.
      return Optional.of(Numbers.POINT);
    }
    return marks.size() == 1 && (marks.contains(Numbers.POINT) || commaIsDecimal)
        ? marks.stream().filter(mark -> !unproven.contains(mark)).findAny()
        : Optional.empty();
  }

  public boolean hasDecimalCommas() {
    return commaIsDecimal && !marks.contains(Numbers.POINT);
  }

  public Optional<DateOrder> dateOrder() {
    return orders.size() == 1 ? orders.stream().findAny() : Optional.empty();
  }

  /** Whether all values are numbers, or all dates, but that spelling does not say which. */
  public boolean isAmbiguous(TextFormats formats) {
    return (allNumbers && anyMark && !formats.numbers().isSettled())
        || (allDates && formats.dateOrder() == null);
  }

  /** The user's word comes first. */
  public TextFormats complete(TextFormats given) {
    return new TextFormats(
        given.dateOrder() != null ? given.dateOrder() : dateOrder().orElse(null),
        given.numbers().isSettled() ? given.numbers() : numbers().orElse(given.numbers()));
  }
}
