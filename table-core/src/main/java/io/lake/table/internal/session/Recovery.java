package io.lake.table.internal.session;

import io.lake.table.internal.compact.SchemaChanges;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.request.Commands;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Recovers a table that a job has just taken over so that the job can resume, or refuses the job.
 */
public record Recovery(
    TableOwner owner, Job job, @Nullable CommitState restored, Committer committer) {

  /**
   * Returns whether the restored checkpoint knows the table's rows as they now are, so that its
   * index is valid.
   */
  public boolean run() throws IOException {
    if (!SchemaCommits.leadsTo(owner.definition(), job.definition())
        && !SchemaCommits.leadsTo(job.definition(), owner.definition())) {
      throw owner.refusal(SchemaCommits.OVERTAKEN + "the job was planned. Submit the job again.");
    }
    committer.ensureFirstCommit();
    owner.runExclusively(
        state -> new RestoreCheck(owner, state, job.intent()).run(restored, lineage()));
    boolean current = restored != null && publishPending(restored);
    if (owner.holder().recovery() == Job.Recovery.CHECKPOINT || restored != null) {
      committer.follow(lineage());
    }
    checkBasis(current);
    SchemaChanges schema = new SchemaChanges(owner);
    if (!schema.isReached(job.definition().schema())) {
      owner.times().settleAll();
      schema.run(job.definition().schema(), false, Commands.MEMORY);
    }
    TableProperties.require(owner.storage()).turnAwayHudiRs(owner.storage());
    return current;
  }

  /** Where the job stands once its checkpoint's work is published. */
  public Lineage lineage() {
    return restored == null
            || restored.lineage().id().isEmpty()
            || !restored.tableId().equals(owner.tableId())
        ? new Lineage(owner.holder().id(), InstantTime.ZERO)
        : restored.lineage();
  }

  private boolean publishPending(CommitState checkpoint) throws IOException {
    if (!checkpoint.tableId().equals(owner.tableId())) {
      return false;
    }
    if (!checkpoint.lineage().id().isEmpty()) {
      committer.follow(new Lineage(checkpoint.lineage().id(), checkpoint.previous()));
    }
    committer.commit(checkpoint.pending());
    return checkpoint
        .dataVersion()
        .equals(owner.exclusively(state -> state.mark(Edit.Mark.DATA_VERSION)));
  }

  /** Refuses a job whose rows were made from rows of the table that are no longer the newest. */
  private void checkBasis(boolean checkpointIsCurrent) throws IOException {
    Intent intent = job.intent();
    Intent.Basis basis = intent.basis();
    if (restored != null) {
      // The sources go on with the snapshot in the checkpoint, which the job's own commits have
      // followed.
      if (basis != null && intent.bounded() && !checkpointIsCurrent) {
        throw owner.refusal(
            " has been changed since the restored checkpoint, and the job reads it as it was before. Going on would overwrite newer rows with older values. Run the job again with no state.");
      }
      return;
    }
    boolean needsEveryRow = basis != null || intent.kind() != Intent.Kind.INSERT;
    if (needsEveryRow && owner.exclusively(TableState::waitingSince).isPresent()) {
      throw owner.refusal(
          ": a stopped job left rows that wait to be merged, and the statement would not see them. Run `lake compact` first.");
    }
    if (basis != null && !owner.isAsRead(basis)) {
      throw owner.refusal(
          " was changed by another writer while this statement was reading it, so the statement would overwrite newer rows with older values. It has changed nothing. Run it again.");
    }
  }
}
