package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.internal.ingest.Basis;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.storage.TableLocation;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.util.Text;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Creates, drops, renames and replaces the tables of one database. An object store cannot move or
 * delete a directory at once, so a table's properties file comes last and goes first: nobody sees a
 * part of a table.
 */
final class TableDirectories {
  /** During a rename, the properties file waits here as {@code old/new}, and so records it. */
  private static final String RENAMES = Warehouse.OWN + "/renames-v1";

  private final TableLocation database;
  private final Storage storage;
  private final Replacements replacements;

  TableDirectories(TableLocation database) throws IOException {
    this.database = database;
    this.storage = database.open();
    this.replacements = new Replacements(storage);
  }

  /** False if someone else created the table first. */
  boolean create(String name, TableDefinition definition, Declaration declaration)
      throws IOException {
    requireVacant(name);
    return createIn(open(name), definition, declaration);
  }

  /**
   * Creates the table that is to replace this one, and removes those of earlier attempts. It is
   * refused while the table is being written, as the replacement would be.
   */
  void stage(String name, String attempt, TableDefinition definition, Declaration declaration)
      throws IOException {
    whileUnwritten(List.of(name), "REPLACE TABLE", owners -> replacements.discard(name));
    createIn(open(Replacements.staged(name, attempt)), definition, declaration);
  }

  /**
   * Puts a complete table in the place of the old one, unless that has been done.
   *
   * @param basis the state that the old table must still have; null if any will do
   */
  void replace(StagedTable staged, @Nullable Basis basis) throws IOException {
    String name = staged.name();
    replacements.finish(name);
    if (!hasId(open(name), staged.tableId())) {
      boolean exists = Warehouse.isTable(storage, name);
      if (!exists) {
        requireVacant(name);
      }
      whileUnwritten(
          exists ? List.of(name) : List.of(),
          "REPLACE TABLE",
          owners -> {
            if (basis != null) {
              requireAsRead(staged, basis, owners);
            }
            replacements.commit(name, staged.attempt(), seal(staged), exists);
          });
      replacements.finish(name);
      if (!hasId(open(name), staged.tableId())) {
        throw new LakeException(
            "Another table was created at "
                + Text.quote(staged.replaced().path())
                + " while it was being replaced. Drop it, and run the statement again.");
      }
    }
    replacements.tidy(name, staged.attempt());
  }

  private static void requireAsRead(StagedTable staged, Basis basis, List<TableOwner> owners)
      throws IOException {
    String table = Text.quote(staged.replaced().path());
    if (!basis.complete()) {
      throw new LakeException(
          "Table "
              + table
              + " has rows that wait to be merged, which the query did not see, so it has not been replaced. Run `lake compact`, and then the statement again.");
    }
    TableOwner owner = owners.isEmpty() ? null : owners.get(0);
    if (owner == null || !owner.exclusively(state -> basis.holdsIn(owner.tableId(), state))) {
      throw new LakeException(
          "Table "
              + table
              + " changed while the statement read it, so it has not been replaced. Run the statement again.");
    }
  }

  /** Takes the new table from the job that wrote it, leaves it unowned, and lists its files. */
  private List<String> seal(StagedTable staged) throws IOException {
    Storage table = staged.location().open();
    if (!hasId(table, staged.tableId())) {
      throw new LakeException(
          "The table that was to replace "
              + Text.quote(staged.replaced().path())
              + " has been removed by another REPLACE, DROP or RENAME. Run the statement again.");
    }
    // The job holds its lease until it has ended, and only a holder of the same id need not wait.
    Holder job = Journal.read(table).orElseThrow().state().owner().orElseThrow().holder();
    TableOwner.takeOverForCommand(table, job, Clock.systemUTC()).close();
    List<String> files = new ArrayList<>();
    collect(Replacements.staged(staged.name(), staged.attempt()), "", files);
    return files;
  }

  private static boolean hasId(Storage table, String id) throws IOException {
    return TableProperties.read(table).filter(found -> id.equals(found.tableId())).isPresent();
  }

  private static boolean createIn(
      Storage table, TableDefinition definition, Declaration declaration) throws IOException {
    if (!table.createIfAbsent(Declaration.PATH, declaration.encode())) {
      return false;
    }
    WriteAccess.createIfAbsent(table, definition);
    try (TableOwner owner = takeOver(table, "CREATE TABLE")) {
      new Committer(owner).ensureFirstCommit();
    }
    return true;
  }

  /** Drops all of the tables, or none if one is being written. */
  void drop(List<String> names) throws IOException {
    whileUnwritten(
        names,
        "DROP",
        owners -> {
          for (String name : names) {
            replacements.discard(name);
            storage.delete(properties(name) + ".backup");
            storage.delete(properties(name));
          }
        });
    for (String name : names) {
      // Were this cut short, a journal left on its own would pass for that of the next table here.
      storage.deleteTree(name + "/.hoodie/.lake");
      storage.deleteTree(name);
    }
  }

  void rename(String from, String to) throws IOException {
    requireVacant(to);
    whileUnwritten(
        List.of(from),
        "RENAME",
        owners -> {
          replacements.discard(from);
          if (storage.exists(properties(from) + ".backup")
              || !storage.move(properties(from), marker(from, to))) {
            throw new LakeException(
                "Table "
                    + Text.quote(from)
                    + " is being changed by someone else. Try again when they have finished.");
          }
        });
    finishRename(from, to);
  }

  /**
   * Completes the renames and replacements that were cut short. It is safe beside one that is still
   * running.
   */
  void finishInterrupted() throws IOException {
    replacements.finishAll();
    for (Storage.Child from : storage.list(RENAMES)) {
      for (Storage.Child to : storage.list(RENAMES + "/" + from.name())) {
        if (Names.isUsable(from.name()) && Names.isUsable(to.name())) {
          finishRename(from.name(), to.name());
        }
      }
    }
  }

  private void finishRename(String from, String to) throws IOException {
    String marker = marker(from, to);
    if (storage.exists(properties(to)) && storage.exists(marker)) {
      throw new LakeException(
          "The rename of "
              + Text.quote(from)
              + " to "
              + Text.quote(to)
              + " in "
              + Text.quote(database.path())
              + " cannot finish, as another table has been created there. Move that table away.");
    }
    List<String> files = new ArrayList<>();
    collect(from, "", files);
    // No writer creates a table where there is a timeline, so that keeps the old name taken.
    files.sort(Comparator.comparing(file -> file.startsWith("/" + TableProperties.TIMELINE)));
    if (!storage.exists(properties(from))) {
      for (String file : files) {
        if (!storage.exists(marker)) {
          return;
        }
        storage.move(from + file, to + file);
      }
      if (storage.exists(marker) && !storage.exists(properties(from))) {
        storage.deleteTree(from);
      }
    }
    if (storage.move(marker, properties(to))) {
      storage.deleteTree(RENAMES + "/" + from);
    }
  }

  private void collect(String table, String directory, List<String> files) throws IOException {
    for (Storage.Child child : storage.list(table + directory)) {
      String path = directory + "/" + child.name();
      if (child.directory()) {
        collect(table, path, files);
      } else {
        files.add(path);
      }
    }
  }

  private void requireVacant(String name) throws IOException {
    if (SystemTable.of(Names.require(name)).isPresent()) {
      throw new LakeException(
          "The name " + Text.quote(name) + " is that of a system table. Choose another.");
    }
    // Files only, as some stores go on listing the directories of a dropped table.
    List<String> files = new ArrayList<>();
    collect(name, "", files);
    if (!files.isEmpty()) {
      throw new LakeException(
          "The directory "
              + Text.quote(database.path() + "/" + name)
              + " is not empty. Choose another name, or move or delete what it holds.");
    }
  }

  private interface Step {
    void run(List<TableOwner> owners) throws IOException;
  }

  /** Owns Lake's tables meanwhile, which refuses a running job and fences a stalled one. */
  private void whileUnwritten(List<String> names, String statement, Step step) throws IOException {
    List<TableOwner> owners = new ArrayList<>();
    try {
      for (String name : names) {
        Storage table = open(name);
        TableProperties properties = TableProperties.require(table);
        if (properties.tableId() != null) {
          owners.add(takeOver(table, statement));
        } else {
          refusePendingWrite(table, properties);
        }
      }
      step.run(owners);
    } finally {
      owners.forEach(TableOwner::close);
    }
  }

  private static void refusePendingWrite(Storage table, TableProperties properties)
      throws IOException {
    for (TimelineInstant instant :
        Timeline.load(table, properties.timelineDirectory()).instants()) {
      boolean changesRows =
          instant.action().writesFiles() && instant.action().completesAs() == instant.action();
      if (changesRows && !instant.isCompleted()) {
        throw new LakeException(
            "Table "
                + Text.quote(table.location())
                + " is being written by another writer, whose instant "
                + instant.time()
                + " is pending. Stop that writer, and have it finish or roll back the instant.");
      }
    }
  }

  static TableOwner takeOver(Storage table, String statement) throws IOException {
    return TableOwner.takeOverForCommand(
        table,
        Holders.inThisProcess(UUID.randomUUID().toString(), "the statement " + statement),
        Clock.systemUTC());
  }

  private Storage open(String name) throws IOException {
    return new TableLocation(database.path() + "/" + name, database.settings()).open();
  }

  private static String properties(String table) {
    return table + "/" + TableProperties.PATH;
  }

  private static String marker(String from, String to) {
    return RENAMES + "/" + from + "/" + to;
  }
}
