package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.SourceFile;
import io.lake.table.spi.common.Text;

/**
 * How much of which content of a file a table has.
 *
 * @param digest of the file's first {@code length} bytes
 * @param done whether those bytes hold no more than {@code rows} rows
 * @param gone whether a run has found that content nowhere in the source
 */
record FilePosition(
    long length, long modified, String digest, long rows, boolean done, boolean gone) {
  /** What stays under the name that a file has left. */
  static final FilePosition NONE = new FilePosition(0, 0, "-", 0, false, false);

  private static final String VERSION = "1";

  static FilePosition parse(String text) {
    String[] parts = text.split(" ", -1);
    if (!parts[0].equals(VERSION) || parts.length < 6 || parts.length > 7) {
      throw new LakeException(
          "The table keeps a file's position as "
              + Text.quote(text)
              + ", which this Lake cannot read. Use the Lake that wrote it.");
    }
    return new FilePosition(
        Long.parseLong(parts[1]),
        Long.parseLong(parts[2]),
        parts[3],
        Long.parseLong(parts[4]),
        parts[5].equals("done"),
        parts.length == 7);
  }

  /** Whether a listing alone says that the file has this content. */
  boolean describes(SourceFile file) {
    return length == file.length() && modified == file.modified();
  }

  /** The same, for a file that starts with this content. */
  FilePosition foundIn(SourceFile file) {
    return new FilePosition(
        length, length == file.length() ? file.modified() : modified, digest, rows, done, false);
  }

  FilePosition asGone() {
    return new FilePosition(length, modified, digest, rows, done, true);
  }

  @Override
  public String toString() {
    return VERSION
        + " "
        + length
        + " "
        + modified
        + " "
        + digest
        + " "
        + rows
        + (done ? " done" : " open")
        + (gone ? " gone" : "");
  }
}
