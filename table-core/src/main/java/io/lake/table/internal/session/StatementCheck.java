package io.lake.table.internal.session;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.request.Request;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;

/** Refuses a statement that this job cannot apply, or that would then fit into no serial order. */
record StatementCheck(TableOwner owner, Intent job, Request.Statement statement) {
  void run(TableState state) {
    Intent intent = statement.intent();
    refuse(
        !statement.tableId().equals(owner.tableId()),
        "it has been made again since the statement began. Run the statement again");
    // Such a statement brings whole files, or leaves nothing of the columns that it does not know.
    boolean replaces = intent.overwrite() != null || intent.replacesFilesOf(owner.definition());
    refuse(
        replaces && !statement.schema().equals(owner.definition().schema().toString()),
        "its columns have changed since the statement began. Run the statement again");
    refuse(
        intent.has(Intent.Trait.CHANGE_EVENTS) && !job.has(Intent.Trait.CHANGE_EVENTS),
        "the job's index cannot put a database's change events in order. Stop the job first");
    String own = job.input();
    String other = intent.input();
    refuse(
        own != null && other != null && (own.startsWith(other) || other.startsWith(own)),
        "the job follows the same source. Leave it to the job, or give a source that is no part of the job's");
    refuse(
        state.positions().movedAfter(statement.seen(), statement.positions().keySet()),
        "another run has read the same source meanwhile. Run this one again");
    if (statement.reads()) {
      checkOrder(state);
    } else if (!statement.staged().isEmpty()) {
      refuse(
          state.erasures().stream().anyMatch(file -> file.newest().isAfter(statement.seen())),
          "rows have been erased since the statement began. Run it again");
    }
  }

  /**
   * The statement takes its place at the time that it read, so nothing since then may have read the
   * table too.
   */
  private void checkOrder(TableState state) {
    InstantTime seen = statement.seen();
    refuse(
        job.basis() != null,
        "the statement reads the table, which it cannot if the job reads a snapshot of it too. Stop the job first");
    refuse(
        state.mark(Edit.Mark.READING_STATEMENT).isAfter(seen)
            || !state.isChangedOnlyBy(owner.holder(), seen),
        "another statement or job has changed it while this statement was reading it. Run the statement again");
    refuse(
        state.mark(Edit.Mark.EARLIEST_RETAINED).isAfter(seen),
        "the changes since the statement began have been cleaned. Run it again, or raise 'clean.retention'");
  }

  private void refuse(boolean wrong, String reason) {
    if (wrong) {
      throw owner.refusal(
          " is being written by "
              + owner.holder().name()
              + ", and "
              + reason
              + ". The statement has changed nothing.");
    }
  }
}
