package io.lake.table.internal.storage;

import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.StorageContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class LocalStorageTest extends StorageContract {
  @TempDir Path directory;

  @Override
  protected Storage newStorage() {
    return new LocalStorage(directory.resolve("table").toString());
  }
}
