package io.lake.table.internal.journal;

import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The journal's directory: {@code <n>.entry} for every entry, and periodically {@code <n>.summary},
 * a snapshot of the state after entry n.
 */
record JournalFiles(Storage storage) {
  static final String DIRECTORY = ".hoodie/.lake/journal";
  private static final Pattern NAME = Pattern.compile("(\\d{18})\\.(entry|summary)");
  private static final int LOAD_ATTEMPTS = 5;

  /** A file in the journal. */
  record Name(long number, boolean summary) {
    String path() {
      return String.format(
          Locale.ROOT, "%s/%018d.%s", DIRECTORY, number, summary ? "summary" : "entry");
    }
  }

  /**
   * A journal as found.
   *
   * @param state the sum of every entry before {@code last}, or up to it if that is summarised
   * @param last the newest entry, which may not have been carried out yet
   */
  record Loaded(TableState state, long summarized, @Nullable Entry last) {
    long lastNumber() {
      return last == null ? 0 : last.number();
    }

    /** The last entry, unless it is known to be finished and is already in the state. */
    Optional<Entry> open() {
      return Optional.ofNullable(last).filter(entry -> entry.number() > summarized);
    }
  }

  static String entryPath(long number) {
    return new Name(number, false).path();
  }

  /** Oldest first. */
  List<Name> list() throws IOException {
    return storage.list(DIRECTORY).stream()
        .map(child -> NAME.matcher(child.name()))
        .filter(Matcher::matches)
        .map(name -> new Name(Long.parseLong(name.group(1)), name.group(2).equals("summary")))
        .sorted(Comparator.comparingLong(Name::number))
        .toList();
  }

  Loaded load() throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return load(list());
      } catch (NoSuchFileException prunedMeanwhile) {
        if (attempt == LOAD_ATTEMPTS) {
          throw new DamagedFileException(
              storage, String.valueOf(prunedMeanwhile.getFile()), DamagedFileException.MISSING);
        }
      }
    }
  }

  private Loaded load(List<Name> names) throws IOException {
    long summarized = names.stream().filter(Name::summary).mapToLong(Name::number).max().orElse(0);
    long newest = names.isEmpty() ? 0 : names.get(names.size() - 1).number();
    TableState state = new TableState();
    if (summarized > 0) {
      state.apply(read(new Name(summarized, true)).edits());
    }
    Entry last = null;
    for (long number = Math.max(1, Math.min(summarized + 1, newest)); number <= newest; number++) {
      Entry entry = read(new Name(number, false));
      if (last != null && !entry.voidsPrevious()) {
        state.apply(last.edits());
      }
      last = entry;
    }
    return new Loaded(state, summarized, last);
  }

  Entry read(Name name) throws IOException {
    try {
      Entry entry = EntryCodec.decode(storage.read(name.path()));
      if (entry.number() != name.number()) {
        throw new MalformedDataException("it holds entry " + entry.number());
      }
      return entry;
    } catch (MalformedDataException e) {
      throw new DamagedFileException(storage, name.path(), String.valueOf(e.getMessage()));
    }
  }
}
