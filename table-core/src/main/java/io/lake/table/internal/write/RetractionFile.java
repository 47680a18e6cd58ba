package io.lake.table.internal.write;

import java.io.Serializable;

/**
 * The first halves of updates that a writer held at a barrier, for their second halves to come.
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
