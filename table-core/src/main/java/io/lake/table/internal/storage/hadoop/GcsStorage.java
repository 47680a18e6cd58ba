package io.lake.table.internal.storage.hadoop;

import org.apache.hadoop.fs.FileSystem;

/**
 * Google Cloud Storage. The connector makes every upload conditional on the generation that it saw
 * at the start, which is none for a new file.
 */
final class GcsStorage extends HadoopStorage {

  GcsStorage(FileSystem client, String root) {
    super(client, root);
  }

  @Override
  protected boolean settlesRaces() {
    return true;
  }

  @Override
  protected boolean appearsOnClose(String path) {
    return true;
  }
}
