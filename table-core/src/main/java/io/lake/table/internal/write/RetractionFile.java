package io.lake.table.internal.write;

import java.io.Serializable;

/**
 * A file of retractions: the before-images ({@code -U}) of updates whose after-images had not
 * reached the writer by a checkpoint barrier.
 *
 * @param checksum the CRC-32C of the whole file
 */
public record RetractionFile(String name, long length, long checksum) implements Serializable {
  public static final String DIRECTORY = ".hoodie/.lake/retractions";

  /** Where it is once it is committed. */
  public String path() {
    return DIRECTORY + "/" + name;
  }
}
