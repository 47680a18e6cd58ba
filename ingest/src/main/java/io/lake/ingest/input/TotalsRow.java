package io.lake.ingest.input;

import io.lake.ingest.schema.NumberText;
import io.lake.ingest.schema.TextFormats.Numbers;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells the row of sums under a spreadsheet's data from a row that happens to be named so. */
final class TotalsRow {
  private static final Pattern LABEL =
      Pattern.compile("(?i)\\s*((grand |sub-?)?totals?|sum|summe|gesamt|totaal|totale):?\\s*");
  private static final List<Numbers> MARKS = List.of(Numbers.POINT, Numbers.COMMA);

  private record Sum(int cell, Numbers mark) {}

  private TotalsRow() {}

  /** A quick test: the first value is such a label. */
  static boolean isLabelled(List<@Nullable String> cells) {
    String label = cells.get(firstValue(cells));
    return label != null
        && label.length() < 20
        && !label.isEmpty()
        && label.charAt(0) > '9'
        && LABEL.matcher(label).matches();
  }

  /**
   * Whether a labelled row is the last, has only numbers beside its label, and either stands under
   * numbers or dates or holds the sum of a column.
   *
   * @param rows the file, read anew up to its header
   * @param text what they are read from
   */
  static boolean isAt(long line, List<@Nullable String> row, CsvTokenizer rows, TextInput text)
      throws IOException {
    int label = firstValue(row);
    Map<Sum, BigDecimal> rest = numbersOf(row);
    for (int cell = label + 1; cell < row.size(); cell++) {
      String value = row.get(cell);
      if (value != null && !value.isBlank() && value.chars().noneMatch(Character::isDigit)) {
        return false;
      }
    }
    int above = 0;
    boolean underDigits = true;
    while (rows.next()) {
      text.startRecord();
      if (rows.isBlank() || rows.line() == line) {
        continue;
      }
      if (rows.line() > line) {
        return false;
      }
      above++;
      List<@Nullable String> cells = rows.cells();
      String first = label < cells.size() ? cells.get(label) : null;
      underDigits &= first != null && first.strip().matches("-?\\d.*");
      numbersOf(cells)
          .forEach(
              (sum, value) -> rest.computeIfPresent(sum, (same, left) -> left.subtract(value)));
    }
    return (above > 0 && underDigits)
        || (above > 1
            && rest.entrySet().stream()
                .anyMatch(sum -> sum.getValue().signum() == 0 && !isZero(row, sum.getKey())));
  }

  private static boolean isZero(List<@Nullable String> row, Sum sum) {
    return numbersOf(row).getOrDefault(sum, BigDecimal.ZERO).signum() == 0;
  }

  private static Map<Sum, BigDecimal> numbersOf(List<@Nullable String> cells) {
    Map<Sum, BigDecimal> numbers = new HashMap<>();
    for (int cell = 0; cell < cells.size(); cell++) {
      String text = cells.get(cell);
      for (Numbers mark : MARKS) {
        String number = text == null ? null : NumberText.normalize(text.strip(), mark);
        if (number != null) {
          numbers.put(new Sum(cell, mark), new BigDecimal(number));
        }
      }
    }
    return numbers;
  }

  private static int firstValue(List<@Nullable String> cells) {
    int cell = 0;
    while (cell < cells.size() - 1 && cells.get(cell) == null) {
      cell++;
    }
    return cell;
  }
}
