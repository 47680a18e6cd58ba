package io.lake.table.internal.journal;

import io.lake.LakeException;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.Action;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Verifies the timeline's files against the checksums in the journal. */
public final class TimelineChecks {
  /** A query reads this many of the newest files, so that a long timeline does not slow it down. */
  private static final int FILES_PER_QUERY = 128;

  private static final int MOST_REMEMBERED = 8192;

  /** A file as a listing showed it when it was found intact. */
  private record Seen(String table, Storage.Child file, Checksum checksum) {}

  /** Spares a reader that follows a table from reading the same files every second. */
  private static final Set<Seen> INTACT = ConcurrentHashMap.newKeySet();

  private TimelineChecks() {}

  /**
   * For a query: refuses an active timeline in which a file has another length than it was written
   * with, or in which one of the newest files or a replace commit has other content.
   */
  public static void requireIntact(Storage storage, TableState state) throws IOException {
    List<Storage.Child> newestFirst = new ArrayList<>(storage.list(TableProperties.TIMELINE));
    newestFirst.sort(Comparator.comparing(Storage.Child::name).reversed());
    int budget = FILES_PER_QUERY;
    for (Storage.Child file : newestFirst) {
      String path = TableProperties.TIMELINE + "/" + file.name();
      Checksum recorded = state.checksums().get(path);
      if (recorded != null
          && (budget-- > 0
              || file.length() != recorded.length()
              || file.name().endsWith(Action.REPLACE_COMMIT.word()))) {
        Seen seen = new Seen(storage.location(), file, recorded);
        if (!INTACT.contains(seen)) {
          requireIntact(storage, path, recorded);
          remember(seen);
        }
      }
    }
  }

  /**
   * Passes a file that is gone: it may have been archived meanwhile, and a missing one is found by
   * listing.
   */
  public static void requireIntact(Storage storage, String path, @Nullable Checksum recorded)
      throws IOException {
    if (recorded != null && isAltered(storage, path, recorded)) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": the timeline file "
              + path
              + " is damaged: it has been altered since it was committed, so Hudi's readers may find other rows than Lake's. Put it back from a backup, or, if it is still a valid commit, run `lake adopt` to accept it as it is.");
    }
  }

  public static boolean anyAltered(Storage storage, TableState state) throws IOException {
    for (Map.Entry<String, Checksum> file : state.checksums().entrySet()) {
      if (isAltered(storage, file.getKey(), file.getValue())) {
        return true;
      }
    }
    return false;
  }

  private static boolean isAltered(Storage storage, String path, Checksum recorded)
      throws IOException {
    try {
      return !Checksum.of(storage, path).equals(recorded);
    } catch (NoSuchFileException gone) {
      return false;
    }
  }

  private static void remember(Seen seen) {
    if (INTACT.size() >= MOST_REMEMBERED) {
      INTACT.clear();
    }
    INTACT.add(seen);
  }
}
