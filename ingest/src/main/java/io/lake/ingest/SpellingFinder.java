package io.lake.ingest;

import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.Spelling;
import io.lake.ingest.schema.SpellingGuess;
import io.lake.ingest.schema.Spellings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads all of an input to see how each column spells its numbers and dates. */
final class SpellingFinder {
  private final Map<String, SpellingGuess> guesses = new HashMap<>();

  SpellingFinder(List<? extends RecordSource> files, InputSettings input) throws IOException {
    RecordSource.readAll(files, input, records -> scan(records, input));
  }

  /** Fills in what the user has not said. */
  Spellings complete(Spelling given) {
    // One column's spelling of dates speaks for the others, unless a third contradicts it.
    List<Spelling.DateOrder> orders =
        guesses.values().stream().flatMap(guess -> guess.dateOrder().stream()).distinct().toList();
    Spelling usual =
        given.dateOrder() == null && orders.size() == 1
            ? new Spelling(orders.get(0), given.numbers())
            : given;
    boolean commas = guesses.values().stream().anyMatch(SpellingGuess::hasDecimalCommas);
    Spelling rest = commas ? usual.withDoubt() : usual;
    Map<String, Spelling> shown = new HashMap<>();
    guesses.forEach((column, guess) -> shown.put(column, guess.complete(rest)));
    shown.values().removeIf(rest::equals);
    return new Spellings(rest, shown);
  }

  Set<String> columns() {
    return Set.copyOf(guesses.keySet());
  }

  boolean isAmbiguous(String column, Spellings spellings) {
    SpellingGuess guess = guesses.get(ColumnNames.essence(column));
    return guess != null && guess.isAmbiguous(spellings.ofColumn(column));
  }

  private void scan(Records records, InputSettings input) throws IOException {
    List<SpellingGuess> byColumn = new ArrayList<>();
    List<Boolean> inKey = new ArrayList<>();
    while (records.nextReadable(input)) {
      for (int column = 0; column < records.columns().size(); column++) {
        if (column == byColumn.size()) {
          String name = records.columns().get(column);
          byColumn.add(
              guesses.computeIfAbsent(ColumnNames.essence(name), unused -> new SpellingGuess()));
          inKey.add(ColumnNames.find(input.keyColumns(), name) >= 0);
        }
        if (records.value(column) instanceof String text) {
          // As numbers, the keys 1,234 and 1234 would be one.
          boolean mayBeNumber = records.isUntyped(column) && !inKey.get(column);
          byColumn.get(column).add(text, mayBeNumber, records.isSeparatedBy(','));
        }
      }
    }
    byColumn.forEach(SpellingGuess::endFile);
  }
}
