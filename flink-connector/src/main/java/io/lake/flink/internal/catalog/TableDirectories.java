package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.util.function.ThrowingConsumer;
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
    whileUnwritten(List.of(name), "REPLACE TABLE", locks -> replacements.discard(name));
    createIn(open(Replacements.staged(name, attempt)), definition, declaration);
  }

  /**
   * Puts a complete table in the place of the old one, unless that has been done.
   *
   * @param basis the state that the old table must still have; null if any will do
   */
  void replace(StagedTable staged, Intent.@Nullable Basis basis) throws IOException {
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
          locks -> {
            if (basis != null) {
              requireAsRead(staged, basis, locks);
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

  private static void requireAsRead(StagedTable staged, Intent.Basis basis, List<Tables.Lock> locks)
      throws IOException {
    String table = Text.quote(staged.replaced().path());
    if (!basis.complete()) {
      throw new LakeException(
          "Table "
              + table
              + " has rows that wait to be merged, which the query did not see, so it has not been replaced. Run `lake compact`, and then the statement again.");
    }
    if (locks.isEmpty() || !locks.get(0).isAsRead(basis)) {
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
    Tables.release(table);
    return files(Replacements.staged(staged.name(), staged.attempt()), "");
  }

  private static boolean hasId(Storage table, String id) throws IOException {
    return Tables.idOf(table).filter(id::equals).isPresent();
  }

  private static boolean createIn(
      Storage table, TableDefinition definition, Declaration declaration) throws IOException {
    if (!table.createIfAbsent(Declaration.PATH, declaration.encode())) {
      return false;
    }
    Tables.create(table, definition);
    return true;
  }

  /** Drops all of the tables, or none if one is being written. */
  void drop(List<String> names) throws IOException {
    whileUnwritten(
        names,
        "DROP",
        locks -> {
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
        locks -> {
          replacements.discard(from);
          if (storage.exists(properties(from) + ".backup")
              || !storage.move(properties(from), marker(from, to))) {
            throw Replacements.beingChanged(from);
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
    List<String> files = files(from, "");
    // No writer creates a table where there is a timeline, so that keeps the old name taken.
    files.sort(Comparator.comparing(file -> file.startsWith("/" + Tables.TIMELINE)));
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

  private List<String> files(String table, String directory) throws IOException {
    List<String> files = new ArrayList<>();
    for (Storage.Child child : storage.list(table + directory)) {
      String path = directory + "/" + child.name();
      files.addAll(child.directory() ? files(table, path) : List.of(path));
    }
    return files;
  }

  private void requireVacant(String name) throws IOException {
    if (SystemTable.of(Names.require(name)).isPresent()) {
      throw new LakeException(
          "The name " + Text.quote(name) + " is that of a system table. Choose another.");
    }
    // Files only, as some stores go on listing the directories of a dropped table.
    if (!files(name, "").isEmpty()) {
      throw new LakeException(
          "The directory "
              + Text.quote(database.path() + "/" + name)
              + " is not empty. Choose another name, or move or delete what it holds.");
    }
  }

  /** Owns Lake's tables meanwhile, which refuses a running job and fences a stalled one. */
  private void whileUnwritten(
      List<String> names, String statement, ThrowingConsumer<List<Tables.Lock>, IOException> step)
      throws IOException {
    List<Tables.Lock> locks = new ArrayList<>();
    try {
      for (String name : names) {
        Tables.lock(open(name), statement).ifPresent(locks::add);
      }
      step.accept(locks);
    } finally {
      locks.forEach(Tables.Lock::close);
    }
  }

  private Storage open(String name) throws IOException {
    return Warehouse.child(database, name).open();
  }

  private static String properties(String table) {
    return table + "/" + Tables.PROPERTIES;
  }

  private static String marker(String from, String to) {
    return RENAMES + "/" + from + "/" + to;
  }
}
