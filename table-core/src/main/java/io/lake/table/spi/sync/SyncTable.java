package io.lake.table.spi.sync;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.List;

/** The snapshot of a table that a sync target sees. */
public interface SyncTable {
  /** A base file, with its path relative to the table. */
  record BaseFile(String partition, String name, String path) {}

  /** A Parquet file that stands in for one file group's logs, for readers that cannot merge. */
  interface Delta {
    /** Ends {@code _hoodie_file_name} in a delta's row that replaces the base file's. */
    String UPSERT = "_lake:upsert";

    /** Ends {@code _hoodie_file_name} in a delta's row that only hides the base file's. */
    String DELETE = "_lake:delete";

    FileGroupId group();

    /** Text that changes whenever the file's content would. */
    String identity();

    /**
     * Writes each key's latest change in the logs. A row's file name is the group's id followed by
     * {@link #UPSERT} or {@link #DELETE}.
     */
    void write(Storage storage, String path) throws IOException;
  }

  /** Its schema is an Avro type; a target asks {@link Column} instead. */
  TableDefinition definition();

  /** The newest base file of each file group that has one. */
  List<BaseFile> baseFiles();

  /** Whether any change is still in a log, where a reader of base files misses it. */
  boolean hasLogs();

  /** One for each file group that has logs. Refuses logs that Lake cannot merge. */
  List<Delta> deltas();

  /** Writes a Parquet file with the table's columns and no row. */
  void writeEmptyFile(Storage storage, String path) throws IOException;

  /** The paths of the partitions that have files, in order. */
  List<String> partitions();

  /** Whether a partition's path spells the values that its rows hold. */
  boolean hasPlainPaths();

  /** The newest commit, or {@link InstantTime#ZERO}. */
  InstantTime lastCommit();

  /**
   * The instant at which a pin keeps these base files. It is not the last commit: a rewrite that is
   * still running has an earlier time than that, and the pin must lie before it.
   */
  InstantTime pinAt();
}
