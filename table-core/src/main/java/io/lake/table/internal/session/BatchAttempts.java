package io.lake.table.internal.session;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * State that the attempts of a batch job hand on through the table. Flink does not rerun finished
 * tasks, so a session may have to commit files that were staged under an earlier one, in another
 * JobManager.
 */
public final class BatchAttempts {
  /**
   * Holds the job's work once its committer has finished, in the format of the committer's state.
   */
  private static final String ALL_WORK = "all-work";

  private final TableOwner owner;

  /** The job's takeovers since anyone else's, newest first. */
  private final List<Edit.TakeOver> takeOvers;

  public BatchAttempts(TableOwner owner) throws IOException {
    this.owner = owner;
    this.takeOvers = owner.exclusively(state -> state.takeOversOf(owner.holder()));
  }

  /** The same instant for every session, so that the files of all of them make one commit. */
  public InstantTime reserveInstant() {
    return owner.times().reserveFrom(takeOvers.get(takeOvers.size() - 1).at());
  }

  public void saveWork(List<PendingWork> work) throws IOException {
    owner.storage().replace(pathIn(owner.epoch()), CommitState.of(work).toBytes());
  }

  /** The work that an earlier session took from the committer and did not get to publish. */
  public Optional<List<PendingWork>> savedWork() throws IOException {
    for (Edit.TakeOver earlier : takeOvers) {
      if (owner.storage().exists(pathIn(earlier.epoch()))) {
        return Optional.of(
            CommitState.fromBytes(owner.storage().read(pathIn(earlier.epoch()))).pending());
      }
    }
    return Optional.empty();
  }

  private static String pathIn(long epoch) {
    return Staging.directoryOf(epoch) + "/" + ALL_WORK;
  }
}
