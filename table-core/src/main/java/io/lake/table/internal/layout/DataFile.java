package io.lake.table.internal.layout;

import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;

/**
 * A base file or a log file.
 *
 * @param checksum CRC-32C of a whole log, or of a base file's footer (which holds the checksums of
 *     its column chunks); {@link #UNKNOWN} if another writer made the file
 * @param records rows and deletes in the file, or {@link #UNKNOWN}
 */
public record DataFile(String partition, FileName name, long length, long checksum, long records)
    implements Serializable {
  public static final long UNKNOWN = -1;

  /** From this size on, a log is written and read past the caches. */
  public static final long LARGE_LOG_BYTES = 2 << 20;

  // Typical of Hudi's files, whose logs are not compressed.
  private static final long BYTES_PER_LOG_ROW = 128;
  private static final long BYTES_PER_BASE_ROW = 32;

  public FileGroupId group() {
    return new FileGroupId(partition, name.fileId());
  }

  /** The path relative to the table. */
  public String path() {
    return group().pathOf(name.toString());
  }

  public InstantTime instant() {
    return name.instant();
  }

  /** The records, guessed from the length if they are not known. */
  public long estimatedRecords() {
    return records != UNKNOWN
        ? records
        : length / (isLog() ? BYTES_PER_LOG_ROW : BYTES_PER_BASE_ROW);
  }

  public boolean isLog() {
    return name.isLog();
  }
}
