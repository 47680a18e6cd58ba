package io.lake.table.internal.storage;

import io.lake.LakeException;
import io.lake.table.spi.storage.Storage;

/** A committed file is missing, or is not what was committed. */
public final class DamagedFileException extends LakeException {
  private static final long serialVersionUID = 1L;

  /** The problem of a file that does not exist. */
  public static final String MISSING = "it is missing";

  /** The problem of a timeline file that the journal records and the storage lacks. */
  public static final String OFF_TIMELINE = "it is missing from the timeline";

  public DamagedFileException(Storage storage, String path, String problem) {
    super(
        "Table "
            + storage.location()
            + ": the file "
            + path
            + " is damaged: "
            + problem
            + (problem.equals(MISSING)
                ? ". If this read began longer ago than 'clean.retention', the file has been cleaned: read again, or raise that setting. Otherwise put"
                : ". Put")
            + " it back from a backup, or restore the table to an earlier savepoint. `lake verify` lists all damage.");
  }
}
