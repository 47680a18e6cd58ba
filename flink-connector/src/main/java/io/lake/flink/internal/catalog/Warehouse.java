package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.LakeTable;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.PropertyFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.ObjectPath;

/** A directory of databases, each a directory of tables. The directories are the only record. */
record Warehouse(TableLocation root, String defaultDatabase) {
  /** The catalog's own directory in a database. */
  static final String OWN = ".lake";

  private static final String DATABASE_FILE = OWN + "/database.properties";
  private static final String COMMENT = "comment";
  private static final String OPTION = "option.";

  Warehouse {
    Names.require(defaultDatabase);
  }

  static TableLocation child(TableLocation parent, String path) {
    return new TableLocation(parent.path() + "/" + path, parent.settings());
  }

  static LakeTable open(TableLocation table) throws IOException {
    return LakeTable.open(table.path(), table.settings());
  }

  TableLocation location(String database) {
    return child(root, Names.require(database));
  }

  TableLocation location(ObjectPath table) {
    return child(location(table.getDatabaseName()), Names.require(table.getObjectName()));
  }

  List<String> databases() throws IOException {
    Set<String> names = new TreeSet<>(Set.of(defaultDatabase));
    Storage storage = root.open();
    for (String name : directories(storage)) {
      if (!isTable(storage, name)) {
        names.add(name);
      }
    }
    return List.copyOf(names);
  }

  boolean exists(String database) throws IOException {
    if (database.equals(defaultDatabase)) {
      return true;
    }
    Storage storage = root.open();
    return directories(storage).contains(database) && !isTable(storage, database);
  }

  CatalogDatabase describe(String database) throws IOException {
    Map<String, String> values = PropertyFiles.read(location(database).open(), DATABASE_FILE);
    return new CatalogDatabaseImpl(PropertyFiles.section(values, OPTION), values.get(COMMENT));
  }

  /** False if the database exists. */
  boolean create(String name, CatalogDatabase database) throws IOException {
    Storage storage = location(name).open();
    if (exists(name)) {
      return false;
    }
    if (isTable(root.open(), name)) {
      throw new LakeException(
          Text.quote(storage.location())
              + " is a table, so it cannot be a database. Choose another name.");
    }
    return storage.createIfAbsent(DATABASE_FILE, encode(database));
  }

  void alter(String name, CatalogDatabase database) throws IOException {
    location(name).open().replace(DATABASE_FILE, encode(database));
  }

  /** Drops a database with its tables, or nothing if it holds anything else. */
  void drop(String database) throws IOException {
    if (database.equals(defaultDatabase)) {
      throw new LakeException(
          "The catalog's default database "
              + Text.quote(database)
              + " cannot be dropped. Drop its tables.");
    }
    List<String> tables = tables(database);
    for (Storage.Child child : location(database).open().list("")) {
      if (!child.name().equals(OWN) && !tables.contains(child.name())) {
        throw new LakeException(
            "Database %s holds %s, which is not a table. Move or delete that first."
                .formatted(Text.quote(database), Text.quote(child.name())));
      }
    }
    directories(database).drop(tables);
    root.open().deleteTree(database);
  }

  List<String> tables(String database) throws IOException {
    directories(database).finishInterrupted();
    Storage storage = location(database).open();
    List<String> names = new ArrayList<>();
    for (String name : directories(storage)) {
      if (isTable(storage, name)) {
        names.add(name);
      }
    }
    return names;
  }

  boolean exists(ObjectPath table) throws IOException {
    String database = table.getDatabaseName();
    if (!Names.isUsable(table.getObjectName()) || !exists(database)) {
      return false;
    }
    Storage storage = location(database).open();
    if (isTable(storage, table.getObjectName())) {
      return true;
    }
    directories(database).finishInterrupted();
    return isTable(storage, table.getObjectName());
  }

  TableDirectories directories(String database) throws IOException {
    return new TableDirectories(location(database));
  }

  static boolean isTable(Storage parent, String name) throws IOException {
    // Listing, unlike asking for the file, also works if the name is that of a plain file.
    return parent.list(name).stream().anyMatch(child -> child.name().equals(".hoodie"))
        && (parent.exists(name + "/" + Tables.PROPERTIES)
            || parent.exists(name + "/" + Tables.PROPERTIES + ".backup"));
  }

  private static List<String> directories(Storage storage) throws IOException {
    return storage.list("").stream()
        .filter(Storage.Child::directory)
        .map(Storage.Child::name)
        .filter(Names::isUsable)
        .sorted()
        .toList();
  }

  private static byte[] encode(CatalogDatabase database) throws IOException {
    refuseSecrets(database.getProperties());
    Map<String, String> values = new HashMap<>();
    database.getProperties().forEach((key, value) -> values.put(OPTION + key, value));
    if (database.getComment() != null) {
      values.put(COMMENT, database.getComment());
    }
    return PropertyFiles.encode(values);
  }

  /** Keeps secrets out of the catalog's files, which whoever can read the warehouse can read. */
  static void refuseSecrets(Map<String, String> options) {
    for (String key : options.keySet()) {
      if (GlobalConfiguration.isSensitive(key)) {
        throw new LakeException(
            "The option "
                + Text.quote(key)
                + " looks like a secret, and the catalog stores none. Put it in the cluster's configuration.");
      }
    }
  }
}
