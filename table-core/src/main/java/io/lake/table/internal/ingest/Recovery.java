package io.lake.table.internal.ingest;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.service.SchemaCommits;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a table that a job has just taken over to where the job can go on, or refuses the job. */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

  private final TableOwner owner;
  private final IngestSession.Job job;
  private final @Nullable CommitState restored;

  Recovery(TableOwner owner, IngestSession.Job job, @Nullable CommitState restored) {
    this.owner = owner;
    this.job = job;
    this.restored = restored;
  }

  /**
   * Returns whether the restored checkpoint knows the table's rows as they now are, so that its
   * index is valid.
   */
  boolean run() throws IOException {
    if (!SchemaCommits.canBecome(owner.definition(), job.definition())) {
      throw refusal(" is not defined as it was when the job was planned. Submit the job again.");
    }
    Committer committer = new Committer(owner);
    committer.ensureFirstCommit();
    boolean current = restored != null && publishPending(restored, committer);
    checkBasis(current);
    SchemaCommits.commitForJob(owner, job.definition().schema());
    return current;
  }

  private boolean publishPending(CommitState checkpoint, Committer committer) throws IOException {
    if (!checkpoint.tableId().equals(owner.tableId())) {
      if (!checkpoint.pending().isEmpty()) {
        throw refusal(
            " is not the table that the checkpoint was writing to: it has been deleted and made again. It lacks the rows from before the checkpoint. Put the old table back, or start without state and replay the input.");
      }
      return false;
    }
    committer.commit(checkpoint.pending());
    boolean current =
        checkpoint
            .dataVersion()
            .equals(owner.exclusively(state -> state.mark(Edit.Mark.DATA_VERSION)));
    if (!current && owner.definition().isAppendOnly()) {
      LOG.warn(
          "Table {} has changed since the restored checkpoint. It has no key, so any row that this job wrote after that checkpoint will be appended again. To avoid that, restore the newest checkpoint.",
          owner.storage().location());
    }
    return current;
  }

  /** Refuses a job whose rows were made from rows of the table that are no longer the newest. */
  private void checkBasis(boolean checkpointIsCurrent) throws IOException {
    Intent intent = job.intent();
    Basis basis = intent.basis();
    if (restored != null) {
      // The sources go on with the snapshot in the checkpoint, which the job's own commits have
      // followed.
      if (basis != null && intent.bounded() && !checkpointIsCurrent) {
        throw refusal(
            " has been changed since the restored checkpoint, and the job reads it as it was before. Going on would overwrite newer rows with older values. Run the job again with no state.");
      }
      return;
    }
    boolean needsEveryRow = basis != null || intent.kind() != Intent.Kind.INSERT;
    if (needsEveryRow && owner.exclusively(TableState::waitingSince).isPresent()) {
      throw refusal(
          ": a stopped job left rows that wait to be merged, and the statement would not see them. Run `lake compact` first.");
    }
    if (basis != null && !owner.exclusively(state -> basis.holdsIn(owner.tableId(), state))) {
      throw refusal(
          " was changed by another writer while this statement was reading it, so the statement would overwrite newer rows with older values. It has changed nothing. Run it again.");
    }
  }

  private LakeException refusal(String problem) {
    return new LakeException("Table " + owner.storage().location() + problem);
  }
}
