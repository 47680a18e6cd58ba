package io.lake.table.spi.table;

import java.io.Serializable;

/**
 * A set of keys whose rows are merged together.
 *
 * @param partition the partition path; empty in an unpartitioned table
 */
public record FileGroupId(String partition, String fileId)
    implements Comparable<FileGroupId>, Serializable {

  /** The inverse of {@link #toString}. */
  public static FileGroupId parse(String text) {
    int slash = text.lastIndexOf('/');
    return new FileGroupId(text.substring(0, Math.max(0, slash)), text.substring(slash + 1));
  }

  /** The path, relative to the table, of one of this group's files. */
  public String pathOf(String fileName) {
    return partition.isEmpty() ? fileName : partition + "/" + fileName;
  }

  @Override
  public int compareTo(FileGroupId other) {
    int order = partition.compareTo(other.partition);
    return order != 0 ? order : fileId.compareTo(other.fileId);
  }

  @Override
  public String toString() {
    return pathOf(fileId);
  }
}
