package io.lake.table.testing;

import io.lake.table.spi.storage.Storage;

class MemoryStorageTest extends StorageContract {
  @Override
  protected Storage newStorage() {
    return new WatchedStorage(new MemoryStorage());
  }
}
