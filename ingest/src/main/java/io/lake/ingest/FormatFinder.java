package io.lake.ingest;

import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.FormatGuess;
import io.lake.ingest.schema.TextFormats;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads all of an input to see how each column spells its numbers and dates. */
final class FormatFinder {
  private final Map<String, FormatGuess> guesses = new HashMap<>();

  FormatFinder(List<? extends RecordSource> files, InputSettings input) throws IOException {
    RecordSource.readAll(files, input, records -> scan(records, input));
  }

  /** Fills in what the user has not said. */
  ColumnFormats complete(TextFormats given) {
    // One column's spelling of dates speaks for the others, unless a third contradicts it.
    List<TextFormats.DateOrder> orders =
        guesses.values().stream().flatMap(guess -> guess.dateOrder().stream()).distinct().toList();
    TextFormats usual =
        given.dateOrder() == null && orders.size() == 1
            ? new TextFormats(orders.get(0), given.numbers())
            : given;
    boolean commas = guesses.values().stream().anyMatch(FormatGuess::hasDecimalCommas);
    TextFormats rest = commas ? usual.withDoubt() : usual;
    Map<String, TextFormats> shown = new HashMap<>();
    guesses.forEach((column, guess) -> shown.put(column, guess.complete(rest)));
    shown.values().removeIf(rest::equals);
    return new ColumnFormats(rest, shown);
  }

  Set<String> columns() {
    return Set.copyOf(guesses.keySet());
  }

  boolean isAmbiguous(String column, ColumnFormats columnFormats) {
    FormatGuess guess = guesses.get(Schemas.essenceOf(column));
    return guess != null && guess.isAmbiguous(columnFormats.ofColumn(column));
  }

  private void scan(Records records, InputSettings input) throws IOException {
    List<FormatGuess> byColumn = new ArrayList<>();
    List<Boolean> inKey = new ArrayList<>();
    while (records.nextReadable(input)) {
      for (int column = 0; column < records.columns().size(); column++) {
        if (column == byColumn.size()) {
          String name = records.columns().get(column);
          byColumn.add(
              guesses.computeIfAbsent(Schemas.essenceOf(name), unused -> new FormatGuess()));
          inKey.add(ColumnNames.find(input.keyColumns(), name) >= 0);
        }
        if (records.value(column) instanceof String text) {
          // As numbers, the keys 1,234 and 1234 would be one.
          boolean mayBeNumber = records.isUntyped(column) && !inKey.get(column);
          byColumn.get(column).add(text, mayBeNumber, records.isSeparatedBy(','));
        }
      }
    }
    byColumn.forEach(FormatGuess::endFile);
  }
}
