package io.lake.table.spi.status;

import io.lake.LakeException;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Keeper;
import io.lake.table.internal.owner.Tally;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's health, from storage alone and with no lease.
 *
 * @param facts each of {@link #TEXTS} and {@link #NUMBERS}, in that order; null where one does not
 *     apply or is unknown
 */
public record TableStatus(
    Map<String, @Nullable Object> facts,
    List<Problem> problems,
    List<Sync> syncs,
    List<Hold> holds,
    List<Partition> partitions) {
  /** The manual's page on status says what each means. */
  public static final List<String> TEXTS =
      List.of("health", "writer", "writer_state", "last_commit");

  public static final List<String> NUMBERS =
      List.of(
          "problem_count",
          "last_commit_age_seconds",
          "source_lag_seconds",
          "set_aside_rows",
          "backlog_bytes",
          "backlog_age_seconds",
          "sync_lag_seconds",
          "consumers",
          "savepoints",
          "held_bytes",
          "live_bytes",
          "log_bytes",
          "history_bytes",
          "staged_bytes",
          "metadata_bytes",
          "total_bytes");

  /**
   * The position in which a source says when its newest committed event happened, in epoch
   * milliseconds.
   */
  public static final String SOURCE_TIME = "source.time";

  /** The position in which a warehouse's job says what it does with the table's changes. */
  public static final String SOURCE_STATE = "source.state";

  public static final String SOURCE_REASON = "source.reason";

  /**
   * Something that needs a person.
   *
   * @param kind one word, such as {@code writer} or {@code sync}
   */
  public record Problem(String kind, String description, String wayOut) {
    @Override
    public String toString() {
      return description + " " + wayOut;
    }
  }

  /**
   * A sync's lag.
   *
   * @param lagSeconds the age of the oldest commit that it lacks; null if it has never reported
   * @param failure empty unless its last attempt failed
   */
  public record Sync(String name, @Nullable Long lagSeconds, String failure) {}

  /**
   * A savepoint or a consumer.
   *
   * @param bytes of the files that cleaning must spare for it
   */
  public record Hold(String kind, String name, String instant, long ageSeconds, long bytes) {}

  /** The files of a partition's present rows. */
  public record Partition(String path, long baseBytes, long logBytes, long files) {}

  /**
   * What a commit did.
   *
   * @param rows by outcome; without those that nobody has counted
   * @param millis from when it began to collect rows until it was published; null, like the writer,
   *     if it is not recorded
   * @param columns its schema, as names with types
   */
  public record Commit(
      String instant,
      String action,
      String operation,
      Map<String, Long> rows,
      long bytes,
      @Nullable Long millis,
      @Nullable String writer,
      List<String> columns) {
    public static final List<String> OUTCOMES = Tally.OUTCOMES;
  }

  /** A commit that has changed the columns, each of which is a name with a type. */
  public record SchemaChange(String instant, List<String> added, List<String> removed) {}

  /** A table's newest commits and all changes of its schema, oldest first. */
  public record Past(List<Commit> commits, List<SchemaChange> schemaChanges) {}

  public boolean isHealthy() {
    return problems.isEmpty();
  }

  public static TableStatus of(TableLocation table) throws IOException {
    return new Checkup(table, Clock.systemUTC()).run();
  }

  /** The same for one of many tables, where a table that cannot be read is one with a problem. */
  public static TableStatus ofAny(TableLocation table) {
    try {
      return of(table);
    } catch (IOException | LakeException e) {
      return with(
          Map.of(),
          List.of(
              new Problem(
                  "unreadable", "It cannot be read: " + e.getMessage(), "Run `lake verify`.")),
          List.of(),
          List.of(),
          List.of());
    }
  }

  /** The commits on the active timeline, oldest first. */
  public static List<Commit> commitsOf(TableLocation table) throws IOException {
    return new CommitRecords(table.open()).active();
  }

  /** Reads the archived timeline too, for up to so many commits. */
  public static Past pastOf(TableLocation table, int commits) throws IOException {
    return new CommitRecords(table.open()).past(commits);
  }

  /** The tables up to two levels down in a directory, by their paths in it. */
  public static Map<String, TableLocation> tablesIn(TableLocation warehouse) throws IOException {
    Map<String, TableLocation> tables = new TreeMap<>();
    findTables(warehouse, warehouse.open(), "", tables);
    return tables;
  }

  /**
   * Says that a job keeps a warehouse's tables current, although it holds only those that have
   * changes.
   *
   * @param term after which the job counts as dead; null to say that none is meant to be running
   */
  public static void keep(TableLocation warehouse, String job, @Nullable Duration term)
      throws IOException {
    long now = System.currentTimeMillis();
    if (term == null) {
      Keeper.remove(warehouse.open());
    } else {
      new Keeper(job, now, now + term.toMillis()).write(warehouse.open());
    }
  }

  static TableStatus with(
      Map<String, @Nullable Object> known,
      List<Problem> problems,
      List<Sync> syncs,
      List<Hold> holds,
      List<Partition> partitions) {
    Map<String, @Nullable Object> facts = new LinkedHashMap<>();
    Stream.concat(TEXTS.stream(), NUMBERS.stream())
        .forEach(name -> facts.put(name, known.get(name)));
    facts.put("health", problems.isEmpty() ? "healthy" : "unhealthy");
    facts.put("problem_count", (long) problems.size());
    return new TableStatus(
        Collections.unmodifiableMap(facts), List.copyOf(problems), syncs, holds, partitions);
  }

  private static void findTables(
      TableLocation warehouse, Storage storage, String directory, Map<String, TableLocation> tables)
      throws IOException {
    for (Storage.Child child : storage.list(directory)) {
      String path = directory.isEmpty() ? child.name() : directory + "/" + child.name();
      if (child.directory() && !child.name().startsWith(".")) {
        if (storage.exists(path + "/" + TableProperties.PATH)
            || !storage.list(path + "/" + TableProperties.TIMELINE).isEmpty()) {
          tables.put(path, new TableLocation(warehouse.path() + "/" + path, warehouse.settings()));
        } else if (directory.isEmpty()) {
          findTables(warehouse, storage, path, tables);
        }
      }
    }
  }
}
