package io.lake.table.spi.location;

import io.lake.table.internal.storage.RetryingStorage;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Opens storage for URI schemes other than {@code file}. Found by {@link ServiceLoader}. */
public interface StorageProvider {

  /** Providers are asked in ascending order, so a general one should answer a high number. */
  int order();

  /** Returns null if this provider does not serve the location's scheme. */
  @Nullable Storage open(TableLocation location) throws IOException;

  /** A store whose calls are tried again after failures that may pass. */
  static Storage retrying(Storage store) {
    return new RetryingStorage(store);
  }
}
