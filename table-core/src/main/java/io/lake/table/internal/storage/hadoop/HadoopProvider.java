package io.lake.table.internal.storage.hadoop;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.StorageProvider;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves the schemes that have a Hadoop file system on the class path. */
public final class HadoopProvider implements StorageProvider {

  @Override
  public int order() {
    return 100;
  }

  @Override
  public @Nullable Storage open(TableLocation location) throws IOException {
    ClassLoader loader = HadoopProvider.class.getClassLoader();
    try {
      Class.forName("org.apache.hadoop.fs.FileSystem", false, loader);
    } catch (ClassNotFoundException | LinkageError noHadoop) {
      return null;
    }
    return Threads.withLoader(loader, () -> Optional.ofNullable(FileSystems.open(location)))
        .orElse(null);
  }
}
