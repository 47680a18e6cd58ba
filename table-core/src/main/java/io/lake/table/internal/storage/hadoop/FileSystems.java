package io.lake.table.internal.storage.hadoop;

import io.lake.table.internal.storage.RetryingStorage;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.hadoop.util.ReflectionUtils;
import org.jspecify.annotations.Nullable;

/** Starts Hadoop's clients, and keeps them for as long as the process runs. */
final class FileSystems {
  /** Hadoop has file systems for these, which can neither list nor give a length. */
  private static final Set<String> WEB = Set.of("http", "https");

  // Hadoop's own cache ignores settings, so two tables in a bucket would share one's credentials.
  private static final Map<TableLocation, FileSystem> CLIENTS = new HashMap<>();

  private FileSystems() {}

  /** Null if no file system on the class path serves the scheme. */
  static @Nullable Storage open(TableLocation location) throws IOException {
    FileSystem client = WEB.contains(location.scheme()) ? null : client(location);
    if (client == null) {
      return null;
    }
    String root = location.path();
    return new RetryingStorage(
        switch (client.getClass().getSimpleName()) {
          case "DistributedFileSystem" -> new HdfsStorage(client, root);
          case "GoogleHadoopFileSystem" -> new GcsStorage(client, root);
          case "S3AFileSystem" -> new S3Storage(client, root);
          default -> new HadoopStorage(client, root);
        });
  }

  private static synchronized @Nullable FileSystem client(TableLocation location)
      throws IOException {
    String store = location.path().replaceFirst("(?s)^([^:]*:(//[^/]*)?).*", "$1/");
    TableLocation key = new TableLocation(store + ".", location.settings());
    FileSystem client = CLIENTS.get(key);
    if (client == null) {
      Configuration settings = HadoopSettings.of(location, System.getenv());
      Class<? extends FileSystem> type = implementation(location.scheme(), settings);
      if (type == null) {
        return null;
      }
      try {
        if (location.scheme().equals("gs")) {
          HadoopSettings.checkKeyFile(settings);
        }
        client = ReflectionUtils.newInstance(type, settings);
        client.initialize(new Path(store).toUri(), settings);
      } catch (IOException | IllegalArgumentException e) {
        throw new IOException(
            "Cannot connect to %s: %s Check the path, the credentials and the 'hadoop.*' options."
                .formatted(store, e.getMessage()),
            e);
      }
      CLIENTS.put(key, client);
    }
    return client;
  }

  private static @Nullable Class<? extends FileSystem> implementation(
      String scheme, Configuration settings) throws IOException {
    try {
      Class<? extends FileSystem> type = FileSystem.getFileSystemClass(scheme, settings);
      // The relocated copy of this class may be shown a file system of the cluster's Hadoop.
      return FileSystem.class.isAssignableFrom(type) ? type : null;
    } catch (UnsupportedFileSystemException e) {
      return null;
    } catch (RuntimeException e) {
      // Hadoop's defaults name classes whose jars may be absent.
      if (e.getCause() instanceof ClassNotFoundException) {
        return null;
      }
      throw e;
    }
  }
}
