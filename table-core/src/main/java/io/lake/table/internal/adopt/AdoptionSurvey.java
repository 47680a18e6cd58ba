package io.lake.table.internal.adopt;

import io.lake.LakeException;
import io.lake.table.internal.admin.DuplicateKeys;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.scan.ListedTable;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableDefinition.IndexScope;
import io.lake.table.spi.table.TableSettings;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A read-only inspection that finds what adopting a table requires.
 *
 * @param definition the table as Lake will write it
 * @param settings what the table is to remember
 * @param steps a sentence for each change, for the user
 */
record AdoptionSurvey(
    ListedTable listed,
    TableDefinition definition,
    Map<String, String> settings,
    List<String> steps) {
  static final String COPY = "Copy the rows into a new table, with `lake read` and `lake ingest`.";

  /** How many commits Hudi's Flink connector keeps by default. Spark keeps 10. */
  private static final int HUDIS_COMMITS = 30;

  private static final Pattern BUCKET = Pattern.compile("000\\d{5}-.*");

  /** Refuses a table that Lake could not go on writing rightly. */
  static AdoptionSurvey of(
      Storage storage, @Nullable IndexScope wanted, Consent consent, long memoryBytes, Clock clock)
      throws IOException {
    int version = TableProperties.require(storage).version();
    if (version != 8 && version != 9) {
      throw refusal(
          storage, "it has table version " + version + ", and Lake writes 8 and 9. " + COPY);
    }
    ListedTable listed = ListedTable.of(storage);
    TableSnapshot snapshot = listed.snapshot();
    requireWritable(storage, listed);
    List<TimelineInstant> unfinished = OtherWriters.unfinished(storage, snapshot.timeline());
    OtherWriters.refuseHeartbeat(storage, unfinished, clock);
    TableDefinition table = snapshot.definition();
    boolean eventTime = snapshot.mergeRules().orderingColumn() != null;
    // In Lake's own tables the index applies the ordering. In Hudi's, only event-time merging does.
    if (!eventTime && listed.properties().tableId() == null) {
      table = table.withoutOrdering();
    }
    try {
      ChangeEncoder unused = new ChangeEncoder(table);
    } catch (LakeException e) {
      throw refusal(storage, String.valueOf(e.getMessage()));
    }
    LateRows lateRows = new LateRows(storage, memoryBytes);
    if (eventTime) {
      requireSavepointsHold(storage, snapshot, lateRows);
    }
    StoredKeys keys = StoredKeys.read(storage, snapshot, memoryBytes);
    table = table.withBareKey(keys.bare());
    if (!table.isAppendOnly()) {
      table = table.withIndexScope(scope(storage, listed, wanted, keys.rows(), memoryBytes));
    }
    // All in one refusal, as each attempt reads the whole table.
    List<String> questions = new ArrayList<>();
    if (!unfinished.isEmpty() && !consent.unfinished()) {
      questions.add(
          "The "
              + unfinished.get(0).action().word()
              + " "
              + unfinished.get(0).time()
              + " is unfinished, so its writer may still be running. Let it finish, or, once every writer has stopped, give --drop-unfinished.");
    }
    if (wanted == null && isScopeOpen(listed, table)) {
      questions.add(
          "Hudi does not record where a key is unique. Give --index-scope global if a new partition value moves a row, as by default in Flink, or --index-scope partition if it adds one, as by default in Spark.");
    }
    if (eventTime && !consent.history()) {
      lateRows
          .newestInstant(listed)
          .ifPresent(
              time ->
                  questions.add(
                      "The instant "
                          + time
                          + " holds late rows that only event-time merging hides, so the time before the adoption could not be read afterwards. To accept that, give --drop-history."));
    }
    if (!questions.isEmpty()) {
      throw refusal(storage, "it needs your word. " + String.join(" ", questions));
    }
    Map<String, String> settings = retention(storage, listed);
    return new AdoptionSurvey(
        listed, table, settings, describe(listed, table, consent, settings, clock));
  }

  /** Whether both scopes fit the rows, and would treat later ones differently. */
  private static boolean isScopeOpen(ListedTable listed, TableDefinition table) {
    return listed.properties().tableId() == null
        && !table.isAppendOnly()
        && table.indexScope() == IndexScope.GLOBAL
        && !table.keyFields().containsAll(table.partitionFields());
  }

  /** Hudi does not record its retention either, so the table goes on keeping as much as it has. */
  private static Map<String, String> retention(Storage storage, ListedTable listed)
      throws IOException {
    if (listed.properties().tableId() != null) {
      return Map.of();
    }
    InstantTime last = Adoption.lastCommit(listed.snapshot().timeline());
    InstantTime first =
        InstantTime.max(
            listed.snapshot().earliestRetained(),
            listed.files(0).stream()
                .map(tracked -> tracked.file().instant())
                .min(Comparator.naturalOrder())
                .orElse(last));
    long hours =
        Duration.ofMillis(Math.max(0, last.epochMilli() - first.epochMilli())).toHours() + 1;
    Map<String, String> settings = new TreeMap<>();
    settings.put(TableSettings.RETENTION, Math.min(hours, TableSettings.FOREVER.toHours()) + " h");
    settings.put(TableSettings.RETAINED_COMMITS, Integer.toString(HUDIS_COMMITS));
    settings.keySet().removeAll(TableSettings.read(storage).values().keySet());
    return settings;
  }

  static LakeException refusal(Storage storage, String reason) {
    return new LakeException("Table " + storage.location() + " cannot be adopted: " + reason);
  }

  private static void requireWritable(Storage storage, ListedTable listed) throws IOException {
    TableProperties properties = listed.properties();
    TableSnapshot snapshot = listed.snapshot();
    String obstacle = listed.writeObstacle();
    if (Boolean.parseBoolean(properties.get("hoodie.table.cdc.enabled"))
        || snapshot.definition().schema().getField("_hoodie_operation") != null) {
      obstacle = "a stored change log";
    } else if (!properties.hasUsualTimeline()) {
      obstacle = "a timeline in another directory than " + TableProperties.TIMELINE;
    }
    if (obstacle != null) {
      throw refusal(storage, "it uses " + obstacle + ", which Lake does not write. " + COPY);
    }
    if (snapshot.timeline().commits().isEmpty()) {
      throw refusal(storage, "it has no commit. Write to a new path instead.");
    }
    if (snapshot.definition().isAppendOnly() && slicesWithLogs(snapshot) > 0) {
      throw refusal(storage, "it has logs but no key. Compact it with Hudi first.");
    }
    for (TimelineInstant instant : snapshot.timeline().instants()) {
      if (instant.action() == Action.RESTORE && !instant.isCompleted()) {
        throw refusal(
            storage,
            "the restore " + instant.time() + " has not finished. Run it again with Hudi.");
      }
    }
    Set<String> baseFiles = new HashSet<>();
    for (TrackedFile tracked : listed.files(0)) {
      DataFile file = tracked.file();
      if (!file.isLog() && !baseFiles.add(file.group() + "/" + file.instant())) {
        throw refusal(
            storage,
            "one instant left two base files in the group of "
                + Text.quote(file.path())
                + ". Delete the one that its commit does not list.");
      }
    }
    if (Journal.read(storage)
        .filter(journal -> journal.foreignCommits() && journal.state().waitingSince().isPresent())
        .isPresent()) {
      throw refusal(
          storage,
          "a stopped Lake job left rows that wait to be merged, and another writer has committed since. Roll its commits back with Hudi, adopt the table, and run `lake compact`.");
    }
  }

  /** Restoring a savepoint brings back its logs, which would then be merged by commit time. */
  private static void requireSavepointsHold(
      Storage storage, TableSnapshot snapshot, LateRows lateRows) throws IOException {
    for (TimelineInstant instant : snapshot.timeline().instants()) {
      if (instant.action() == Action.SAVEPOINT
          && instant.isCompleted()
          && lateRows.existIn(snapshot.asOf(instant.time()))) {
        throw refusal(
            storage,
            "the savepoint "
                + instant.time()
                + " holds late rows that only event-time merging hides. Delete that savepoint with Hudi first.");
      }
    }
  }

  /** Hudi does not record where keys are unique, so the first adoption goes by the rows. */
  private static IndexScope scope(
      Storage storage, ListedTable listed, @Nullable IndexScope wanted, long rows, long memoryBytes)
      throws IOException {
    TableSnapshot snapshot = listed.snapshot();
    List<IndexScope> candidates;
    if (wanted != null) {
      candidates = List.of(wanted);
    } else if (listed.properties().tableId() != null) {
      candidates = List.of(snapshot.definition().indexScope());
    } else {
      candidates =
          hasBuckets(snapshot)
              ? List.of(IndexScope.PARTITION)
              : List.of(IndexScope.GLOBAL, IndexScope.PARTITION);
    }
    String problem = "";
    for (IndexScope scope : candidates) {
      List<DuplicateKeys.Duplicate> doubled =
          DuplicateKeys.search(storage, snapshot, snapshot.slices(), scope, rows, memoryBytes, 1);
      if (doubled.isEmpty()) {
        return scope;
      }
      problem =
          doubled.get(0)
              + (scope == IndexScope.GLOBAL
                  ? " Remove one of the rows with Hudi, or, if keys are unique only within a partition, adopt with the index scope 'partition'."
                  : " Remove one of the rows with Hudi.");
    }
    throw refusal(storage, "keys are not unique. " + problem);
  }

  /** A bucket's number starts its file id, where other indexes have a random number. */
  private static boolean hasBuckets(TableSnapshot snapshot) {
    return !snapshot.slices().isEmpty()
        && snapshot.slices().stream()
            .allMatch(slice -> BUCKET.matcher(slice.group().fileId()).matches());
  }

  private static long slicesWithLogs(TableSnapshot snapshot) {
    return snapshot.slices().stream().filter(slice -> !slice.logs().isEmpty()).count();
  }

  private static List<String> describe(
      ListedTable listed,
      TableDefinition table,
      Consent consent,
      Map<String, String> settings,
      Clock clock)
      throws IOException {
    TableSnapshot snapshot = listed.snapshot();
    List<String> steps = new ArrayList<>();
    if (listed.properties().hasMetadataTable()) {
      steps.add(
          "Switch off the metadata table and delete it, with its indexes. Hudi's readers will list directories.");
    }
    for (TimelineInstant instant : snapshot.timeline().instants()) {
      if (!instant.isCompleted()) {
        steps.add("Drop the unfinished " + instant.action().word() + " " + instant.time() + ".");
      }
    }
    int uncommitted = listed.uncommitted().size();
    if (uncommitted > 0) {
      steps.add("Delete the data files that belong to no completed commit: " + uncommitted + ".");
    }
    steps.add("Record the timeline and the files in Lake's journal.");
    if (snapshot.mergeRules().orderingColumn() != null) {
      if (slicesWithLogs(snapshot) > 0) {
        steps.add("Compact the file groups that have logs: " + slicesWithLogs(snapshot) + ".");
      }
      if (consent.history()
          && listed.files(0).stream().anyMatch(tracked -> tracked.file().isLog())) {
        steps.add("Drop the history: time travel will start here, but for savepoints.");
      }
      steps.add(
          "Change merging from event time to commit time. Lake's index will drop late rows by "
              + Text.quote(String.valueOf(table.orderingField()))
              + ".");
    } else if (table.orderingField() == null && !table.isAppendOnly()) {
      steps.add("Let the last arrival of a key win, with no ordering field.");
    }
    if (hasBuckets(snapshot)) {
      steps.add(
          "End the bucket layout. New keys will go to file groups that Hudi's bucket index cannot use.");
    }
    if (!table.isAppendOnly() && !table.partitionFields().isEmpty()) {
      steps.add(
          table.indexScope() == IndexScope.GLOBAL
              ? "Use the index scope 'global': a key is unique in the table, and a new partition value moves its row."
              : "Use the index scope 'partition': a key is unique only within its partition.");
    }
    settings.forEach(
        (key, value) ->
            steps.add(
                "Remember '" + key + "' = '" + value + "', to keep as much history as Hudi did."));
    if (!listed.properties().hasUtcTimeline()) {
      steps.add("Change the timeline from local time to UTC.");
    }
    InstantTime last = JournalImport.lastTime(snapshot.timeline());
    if (last.epochMilli() > clock.millis()) {
      steps.add(
          "Count on from the instant "
              + last
              + ", which is ahead of UTC. No other writer may write until that time has passed.");
    }
    return steps;
  }
}
