package io.lake.table.spi.commit;

import io.lake.table.internal.compact.CompactionTask;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The writing of one base file, which any process can do. */
public final class Compaction implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);

  /** What {@link CommitSession#report} takes. */
  public static final class Outcome implements Serializable {
    private static final long serialVersionUID = 1L;

    final String stagedPath;
    final @Nullable WrittenFile baseFile;
    final String failure;

    private Outcome(String stagedPath, @Nullable WrittenFile baseFile, String failure) {
      this.stagedPath = stagedPath;
      this.baseFile = baseFile;
      this.failure = failure;
    }
  }

  private final CompactionTask task;

  Compaction(CompactionTask task) {
    this.task = task;
  }

  /**
   * Stages the file. A failure is an outcome too.
   *
   * @param stopping whether the worker is being stopped, so that a failure is no news
   */
  public Outcome run(Storage storage, BooleanSupplier stopping) {
    try {
      return new Outcome(task.stagedPath(), task.run(storage, SliceReader.MERGE_BYTES), "");
    } catch (IOException | RuntimeException | Error e) {
      if (!stopping.getAsBoolean()) {
        LOG.warn(
            "Compacting {} of table {} failed and will be tried again.",
            task.rewrite().target(),
            storage.location(),
            e);
      }
      return new Outcome(task.stagedPath(), null, e.toString());
    }
  }
}
