package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.PropertyFiles;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files by which a staged table takes the place of another. Each attempt has a directory:
 *
 * <pre>
 * staged/NAME/   the new table
 * files          the list of its files, written when it is complete
 * replaced       the old table's properties file, whose move to here is the commit point
 * </pre>
 *
 * <p>From that point anyone may finish the replacement, and several may do so at once: a file can
 * be moved only once, and nothing on the list is ever deleted.
 */
record Replacements(Storage database) {
  private static final Logger LOG = LoggerFactory.getLogger(Replacements.class);
  private static final String ROOT = Warehouse.OWN + "/replacements-v1";
  private static final String FILES = "/files";
  private static final String MARKER = "/replaced";
  private static final String PROPERTIES = "/" + Tables.PROPERTIES;

  /** Relative to the database. It ends in the name, which a new table takes from its path. */
  static String staged(String name, String attempt) {
    return directory(name, attempt) + "/staged/" + name;
  }

  static TableLocation location(TableLocation database, String name, String attempt) {
    return Warehouse.child(database, staged(name, attempt));
  }

  /**
   * For the owner of the old table, if there is one.
   *
   * @param files those of the new table, each with a leading slash
   */
  void commit(String name, String attempt, List<String> files, boolean hasOldTable)
      throws IOException {
    Map<String, String> listed = new HashMap<>();
    files.forEach(file -> listed.put(file, ""));
    String directory = directory(name, attempt);
    database.replace(directory + FILES, PropertyFiles.encode(listed));
    if (!hasOldTable) {
      database.replace(directory + MARKER, PropertyFiles.encode(Map.of()));
    } else if (database.exists(name + PROPERTIES + ".backup")
        || !(database.move(name + PROPERTIES, directory + MARKER)
            || database.exists(directory + MARKER))) {
      throw beingChanged(name);
    }
  }

  static LakeException beingChanged(String table) {
    return new LakeException(
        "Table "
            + Text.quote(table)
            + " is being changed by someone else. Try again when they have finished.");
  }

  /** Completes every replacement that has passed its commit point. */
  void finishAll() throws IOException {
    for (Storage.Child table : database.list(ROOT)) {
      finish(table.name());
    }
  }

  void finish(String name) throws IOException {
    for (Storage.Child attempt : database.list(ROOT + "/" + name)) {
      finish(name, attempt.name());
    }
  }

  /** For the owner of the table, as no attempt can then be at its commit point. */
  void discard(String name) throws IOException {
    database.deleteTree(ROOT + "/" + name);
  }

  /** For an attempt that is over. The job that wrote it may still be renewing its lease there. */
  void tidy(String name, String attempt) {
    try {
      database.delete(directory(name, attempt) + MARKER);
      database.deleteTree(directory(name, attempt));
    } catch (IOException e) {
      LOG.warn("The next REPLACE or DROP of {} will remove what this one left.", name, e);
    }
  }

  private void finish(String name, String attempt) throws IOException {
    String staged = staged(name, attempt);
    if (!isUnderWay(name, attempt)) {
      return;
    }
    Set<String> files = PropertyFiles.read(database, directory(name, attempt) + FILES).keySet();
    if (files.isEmpty()) {
      // Someone else has just finished.
      return;
    }
    // No writer creates a table where there is a timeline, so the new one comes before the old
    // one goes.
    for (String file :
        files.stream()
            .filter(file -> !file.equals(PROPERTIES))
            .sorted(Comparator.comparing(file -> !file.startsWith("/" + Tables.TIMELINE)))
            .toList()) {
      database.move(staged + file, name + file);
    }
    Set<String> kept = new HashSet<>(files);
    for (String file : files) {
      for (int slash = file.lastIndexOf('/'); slash > 0; slash = file.lastIndexOf('/', slash - 1)) {
        kept.add(file.substring(0, slash));
      }
    }
    deleteOthers(name, attempt, "", kept);
    database.move(staged + PROPERTIES, name + PROPERTIES);
    tidy(name, attempt);
  }

  private void deleteOthers(String name, String attempt, String directory, Set<String> kept)
      throws IOException {
    for (Storage.Child child : database.list(name + directory)) {
      String path = directory + "/" + child.name();
      if (kept.contains(path)) {
        if (child.directory()) {
          deleteOthers(name, attempt, path, kept);
        }
      } else if (!isUnderWay(name, attempt)) {
        // Someone else has finished, and this may be a file of the new table's next writer.
        return;
      } else if (child.directory()) {
        database.deleteTree(name + path);
      } else {
        database.delete(name + path);
      }
    }
  }

  /** A store that moves by copying may have the marker and still have the old table. */
  private boolean isUnderWay(String name, String attempt) throws IOException {
    return database.exists(directory(name, attempt) + MARKER)
        && !database.exists(name + PROPERTIES)
        && database.exists(staged(name, attempt) + PROPERTIES);
  }

  private static String directory(String name, String attempt) {
    return ROOT + "/" + name + "/" + attempt;
  }
}
