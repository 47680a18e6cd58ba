package io.lake.table.internal.owner;

import io.lake.LakeException;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks that Lake may write to a location, and creates the table if there is none. */
public final class WriteAccess {
  /** The way out when another writer has been at a table. */
  public static final String ADOPT = "stop every other writer and run `lake adopt`.";

  private WriteAccess() {}

  /** Refuses a table that Lake could damage by writing to it. */
  public static void checkProperties(Storage storage, TableProperties properties) {
    String obstacle = obstacle(properties);
    if (obstacle != null) {
      throw new LakeException(
          "Table %s %s. Lake can read it. To write to it, %s"
              .formatted(storage.location(), obstacle, ADOPT));
    }
  }

  /** What the table's properties say against writing to it; null if nothing. */
  public static @Nullable String obstacle(TableProperties properties) {
    if (properties.tableId() == null) {
      return "was created by another writer";
    }
    if (properties.isBeingAdopted()) {
      return "is being adopted, or its adoption was interrupted";
    }
    return properties.isAsLakeLeftIt() && !properties.hasMetadataTable()
        ? null
        : "has been upgraded or given a metadata table by another writer, so Hudi would not see Lake's commits";
  }

  /** The deletes of empty request files that another writer left before it had done anything. */
  static List<FileChange> emptyRequests(Storage storage, TableState state) throws IOException {
    List<FileChange> deletes = new ArrayList<>();
    List<TimelineInstant> recorded = state.timeline().instants();
    for (TimelineInstant instant : Timeline.load(storage, TableProperties.TIMELINE).instants()) {
      if (instant.state() == TimelineInstant.State.REQUESTED
          && !recorded.contains(instant)
          && storage.read(Staging.pathOf(instant)).length == 0) {
        deletes.add(FileChange.delete(Staging.pathOf(instant)));
      }
    }
    return deletes;
  }

  /** Refuses a timeline on which anyone else has acted. */
  public static void checkTimeline(Storage storage, TableState state) throws IOException {
    Set<TimelineInstant> recorded = new HashSet<>(state.timeline().instants());
    Set<TimelineInstant> listed =
        new HashSet<>(Timeline.load(storage, TableProperties.TIMELINE).instants());
    Optional<TimelineInstant> difference =
        Stream.concat(recorded.stream(), listed.stream())
            .filter(instant -> recorded.contains(instant) != listed.contains(instant))
            .min(Comparator.comparing(TimelineInstant::time));
    if (difference.isPresent()) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": the timeline file "
              + difference.get().fileName()
              + (listed.contains(difference.get()) ? " was not written by Lake" : " is missing")
              + ", so Lake's index and file list may be wrong and it will not write. Undo that change, or "
              + ADOPT);
    }
  }

  /**
   * Writes the table's properties unless the table exists. Its first owner adds the first commit.
   */
  public static void createIfAbsent(Storage storage, TableDefinition definition)
      throws IOException {
    if (TableProperties.read(storage).isPresent()) {
      return;
    }
    Optional<String> occupant =
        storage.list("").stream()
            .map(Storage.Child::name)
            .filter(name -> !name.startsWith(".") && !name.startsWith("_"))
            .findFirst();
    if (occupant.isEmpty() && !storage.list(TableProperties.TIMELINE).isEmpty()) {
      occupant = Optional.of(TableProperties.TIMELINE);
    }
    if (occupant.isPresent() && TableProperties.read(storage).isEmpty()) {
      throw new LakeException(
          "Cannot create a table at "
              + Text.quote(storage.location())
              + ": it already holds "
              + Text.quote(occupant.get())
              + " and has no "
              + TableProperties.PATH
              + ". Choose an empty or new directory.");
    }
    storage.createIfAbsent(TableProperties.PATH, TableProperties.forNewTable(definition));
  }
}
