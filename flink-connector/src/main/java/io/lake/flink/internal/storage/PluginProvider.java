package io.lake.flink.internal.storage;

import io.lake.table.spi.location.StorageProvider;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves whatever scheme Flink can, once Hadoop has declined it. */
public final class PluginProvider implements StorageProvider {
  private static final Logger LOG = LoggerFactory.getLogger(PluginProvider.class);

  @Override
  public int order() {
    return 200;
  }

  @Override
  public @Nullable Storage open(TableLocation location) throws IOException {
    // Flink would hand these to Hadoop, whose file system for them can neither list nor seek.
    if (location.scheme().matches("https?")) {
      return null;
    }
    FileSystem client;
    try {
      // Unguarded, as the guard ties streams to the calling task and other threads use them too.
      client = FileSystem.getUnguardedFileSystem(new Path(location.path()).toUri());
    } catch (UnsupportedFileSystemSchemeException e) {
      return null;
    }
    if (!location.hadoopSettings().isEmpty()) {
      LOG.warn(
          "{} is served by a Flink plugin, which reads Flink's configuration and not the table's 'hadoop.*' options.",
          location);
    }
    return StorageProvider.retrying(new PluginStorage(client, location.path()));
  }
}
