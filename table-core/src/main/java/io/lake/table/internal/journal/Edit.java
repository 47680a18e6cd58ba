package io.lake.table.internal.journal;

import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/** One change to a {@link TableState}. */
public sealed interface Edit {

  /** The times that a table remembers. Their order is part of the journal's format. */
  enum Mark {
    /** The greatest time on the timeline. */
    LAST_TIME,
    /** The last action that changed which rows the table holds. */
    DATA_VERSION,
    /** The newest instant that has left the active timeline. */
    ARCHIVED_THROUGH,
    /** The earliest time at which every file group can still be read. */
    EARLIEST_RETAINED,
    /** A job may have staged work for this time or a later one. */
    RESERVED_FROM,
    /**
     * The last instant that holds a statement before which no other can be put in order any more:
     * one that read, overwrote or erased rows beside a running job.
     */
    READING_STATEMENT,
    /** The rows that were erased up to this instant are in no file. */
    SCRUBBED,
    /** The last instant of which an erasure has taken a delete out of the history. */
    DELETES_ERASED,
    /**
     * While a change of columns is pending: all later files have its columns. Zero until that is
     * certain.
     */
    OLD_COLUMNS
  }

  /** A new owner begins an epoch. */
  record TakeOver(long epoch, Holder holder, long at) implements Edit {}

  record SetMark(Mark mark, InstantTime time) implements Edit {}

  record SetSchema(Schema schema) implements Edit {}

  /**
   * Puts an action on the active timeline or moves it to a later state.
   *
   * @param targets while it is pending: a compaction's file groups, or the paths a clean deletes
   */
  record PutInstant(TimelineInstant instant, long publishedAt, List<String> targets)
      implements Edit {
    public PutInstant {
      targets = List.copyOf(targets);
    }
  }

  record DropInstant(InstantTime time, Action action) implements Edit {}

  record AddFile(TrackedFile tracked) implements Edit {}

  record DropFile(String partition, FileName name) implements Edit {}

  /** A replace commit ends a file group, whose files stay until they are cleaned. */
  record ReplaceGroup(FileGroupId group, InstantTime time, long publishedAt) implements Edit {}

  /** A log of a copy-on-write table is durable, and waits to be merged. */
  record AddWaitingLog(WrittenFile log, long committedAt) implements Edit {}

  record DropWaitingLog(String path) implements Edit {}

  record AddTombstones(TombstoneFile file) implements Edit {}

  record DropTombstones(String name) implements Edit {}

  /**
   * The rows of an instant take the table's inputs to these positions.
   *
   * @param exact false if the instant holds only part of a checkpoint, and so ends at no position
   */
  record MovePositions(InstantTime time, Map<String, String> positions, boolean exact)
      implements Edit {
    public MovePositions {
      positions = Map.copyOf(positions);
    }
  }

  /** The instants after this time are undone, and their input is unread again. */
  record DropPositions(InstantTime after) implements Edit {}

  /** The table's rows were changed, up to the given time, by work done in the given epoch. */
  record Published(long epoch, InstantTime time) implements Edit {}

  /**
   * A job, or a statement that a running job took, has committed all of its input. It must add
   * nothing if Flink runs it again.
   */
  record EndJob(String holderId) implements Edit {}

  /** What a file of the timeline must hold. */
  record AddChecksum(String path, Checksum checksum) implements Edit {}

  record DropChecksum(String path) implements Edit {}

  /** The retractions that writers held when this instant ended. They replace those held before. */
  record HoldRetractions(InstantTime time, List<RetractionFile> files) implements Edit {
    public HoldRetractions {
      files = List.copyOf(files);
    }
  }

  record DropRetractions(InstantTime time) implements Edit {}

  /**
   * The tombstones that an overwrite of the whole table ended. They count again if it is undone.
   */
  record RetireTombstones(InstantTime time, List<TombstoneFile> files) implements Edit {
    public RetireTombstones {
      files = List.copyOf(files);
    }
  }

  record DropRetiredTombstones(InstantTime time) implements Edit {}

  /**
   * A job with checkpoints has committed an instant.
   *
   * @param lineage what all checkpoints have in common that descend from one start with no state
   * @param previous the instant before this one in the job's own state
   * @param afterRestart whether it is the first of its session
   */
  record AddStreamCommit(
      InstantTime time, String lineage, InstantTime previous, boolean afterRestart)
      implements Edit {}

  record DropStreamCommits(InstantTime after) implements Edit {}
}
