package io.lake.ingest.input;

import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.io.StringReader;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How a CSV file is laid out.
 *
 * @param spaceAfterSeparator whether a space belongs to each separator, as in {@code id, name}
 * @param titleRecords the records above the header
 */
record CsvDialect(char separator, boolean spaceAfterSeparator, int titleRecords) {
  /** The name of a first column that the header gives none. */
  static final String INDEX = "column_1";

  private static final String SEPARATORS = ",;\t|";
  private static final int MAX_TITLE_RECORDS = 20;

  private record Candidate(CsvDialect dialect, int width) {}

  /**
   * Finds the header: the first record that names every key column, under the separator that splits
   * it most. Records above it pass for a title only if they have fewer values than it has.
   */
  static Optional<CsvDialect> detect(String start, List<String> keyColumns) {
    Set<String> keys = keyColumns.stream().map(Schemas::essenceOf).collect(Collectors.toSet());
    return SEPARATORS
        .chars()
        .mapToObj(separator -> findHeader(start, (char) separator, keys))
        .flatMap(Optional::stream)
        .min(
            Comparator.comparingInt((Candidate found) -> found.dialect.titleRecords)
                .thenComparingInt(found -> -found.width))
        .map(Candidate::dialect);
  }

  private static Optional<Candidate> findHeader(String start, char separator, Set<String> keys) {
    int widestTitle = 0;
    try {
      CsvTokenizer records =
          new CsvTokenizer(new StringReader(start), new CsvDialect(separator, false, 0));
      for (int index = 0; index <= MAX_TITLE_RECORDS && records.next(); index++) {
        List<String> names =
            records.cells().stream().filter(cell -> cell != null && !cell.isBlank()).toList();
        Set<String> found =
            names.stream().map(Schemas::essenceOf).collect(Collectors.toCollection(HashSet::new));
        if (Objects.requireNonNullElse(records.cells().get(0), "").isBlank()) {
          found.add(Schemas.essenceOf(INDEX));
        }
        if (names.size() > widestTitle && found.containsAll(keys)) {
          boolean spaced =
              names.size() > 1 && names.stream().skip(1).allMatch(name -> name.startsWith(" "));
          return Optional.of(new Candidate(new CsvDialect(separator, spaced, index), names.size()));
        }
        widestTitle = Math.max(widestTitle, names.size());
      }
      return Optional.empty();
    } catch (IOException quotesDoNotFitThisSeparator) {
      return Optional.empty();
    }
  }
}
