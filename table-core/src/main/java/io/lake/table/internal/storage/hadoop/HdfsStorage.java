package io.lake.table.internal.storage.hadoop;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/** HDFS, whose renames are atomic and refuse or replace an existing target as they are told. */
final class HdfsStorage extends HadoopStorage {
  private final DistributedFileSystem hdfs;

  HdfsStorage(FileSystem client, String root) {
    super(client, root);
    this.hdfs = (DistributedFileSystem) client;
  }

  @Override
  protected boolean settlesRaces() {
    return true;
  }

  @Override
  protected boolean appearsOnClose(String path) {
    return false;
  }

  /** Unless told to sync, data nodes acknowledge a file that is still in their memory. */
  @Override
  public OutputStream create(String path) throws IOException {
    return hdfs.createFile(path(path)).recursive().overwrite(true).syncBlock().build();
  }

  @Override
  protected boolean moveOnto(String source, String target) throws IOException {
    try {
      hdfs.rename(path(source), path(target), Options.Rename.OVERWRITE);
      return true;
    } catch (FileNotFoundException movedMeanwhile) {
      return false;
    }
  }
}
