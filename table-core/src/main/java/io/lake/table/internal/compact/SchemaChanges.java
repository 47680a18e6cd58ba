package io.lake.table.internal.compact;

import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.key.Widenings;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.avro.Schema;

/**
 * Takes a table to another schema. Most changes are one commit. One that {@link ColumnHistory needs
 * every file rewritten} has four steps, and any owner can go on from where another stopped:
 *
 * <ol>
 *   <li>A commit makes it pending, which no reader notices.
 *   <li>Once no file can come any more that lacks its columns, a mark records the last that may.
 *   <li>Compaction rewrites the files up to the mark.
 *   <li>A commit shows the new schema.
 * </ol>
 */
public final class SchemaChanges {
  /** The times that one step takes. */
  public static final int TIMES = 2;

  private final TableOwner owner;

  public SchemaChanges(TableOwner owner) {
    this.owner = owner;
  }

  /** Whether the table has this schema, or one that has followed it. */
  public boolean isReached(Schema wanted) {
    return Widenings.leadsTo(wanted, owner.definition().schema());
  }

  public boolean isPending() {
    return ColumnHistory.isPending(owner.definition().schema());
  }

  /** Refuses a schema that the table cannot take now. */
  public void check(Schema wanted) throws IOException {
    TableDefinition table = owner.definition();
    if (!SchemaCommits.leadsTo(table, table.withSchema(wanted))) {
      throw owner.refusal(SchemaCommits.OVERTAKEN + "the change was planned. Try again.");
    }
    boolean keepsNames =
        !needsRewrite(wanted)
            && ColumnHistory.retired(wanted).equals(ColumnHistory.retired(table.schema()));
    if (!keepsNames && table.isAppendOnly() && !owner.exclusively(TableState::erasures).isEmpty()) {
      throw owner.refusal(
          " has no key and knows its erased rows by their columns, so it would let them back in after this change. Copy the rows into a new table.");
    }
  }

  /** Commits a schema, or makes it pending. No other change may be pending. */
  public void begin(Schema wanted) throws IOException {
    check(wanted);
    Schema next = ColumnHistory.withNext(wanted, null);
    commit(
        time ->
            needsRewrite(next) ? ColumnHistory.withNext(owner.definition().schema(), next) : next);
  }

  /** Whether the last file that may lack the pending columns is known. */
  public boolean isMarked() throws IOException {
    return !mark().equals(InstantTime.ZERO);
  }

  /** Says that the table has all files whose writers did not know of the pending change. */
  public void markOldFiles() throws IOException {
    owner.runExclusively(
        state ->
            owner.publish(
                new Transaction()
                    .edit(
                        new Edit.SetMark(Edit.Mark.OLD_COLUMNS, state.mark(Edit.Mark.LAST_TIME)))));
  }

  /**
   * Whether no file lacks the pending columns any more.
   *
   * @param earliestPlan the time of the oldest rewrite that is under way
   */
  public boolean isRewritten(Optional<InstantTime> earliestPlan) throws IOException {
    InstantTime last = mark();
    return isMarked()
        && earliestPlan.stream().allMatch(last::isBefore)
        && owner.exclusively(
            state ->
                state.slicesWithOldColumns().isEmpty()
                    && state.waitingLogs().onTopOf(List.of()).stream()
                        .noneMatch(state::hasOldColumns));
  }

  /** Shows the pending schema, once the files are rewritten. */
  public void finish() throws IOException {
    Schema next = ColumnHistory.next(owner.definition().schema()).orElseThrow();
    commit(time -> ColumnHistory.rewrittenAt(next, time.text()));
  }

  /**
   * Takes every step in this thread, for an owner whose writers have not begun.
   *
   * @param workMayFollow whether a stopped job's checkpoint may yet commit files
   */
  public void run(Schema wanted, boolean workMayFollow, long memoryBytes) throws IOException {
    while (!isReached(wanted)) {
      if (workMayFollow && (isPending() ? !isMarked() : needsRewrite(wanted))) {
        throw owner.refusal(
            ": a stopped job left uncommitted files, which would lack the changed column. Start that job again, and repeat the statement beside it."
                + " If it will never be restored, delete "
                + Staging.ROOT
                + ".");
      }
      if (!isPending()) {
        begin(wanted);
        continue;
      }
      if (!isMarked()) {
        markOldFiles();
      }
      while (!isRewritten(Optional.empty())) {
        if (new Compactions(owner).compactAll(memoryBytes).isEmpty()) {
          throw owner.noTimeLeft();
        }
      }
      finish();
    }
  }

  private boolean needsRewrite(Schema wanted) {
    return wanted.getFields().stream()
        .anyMatch(column -> isNew(column) && ColumnHistory.needsRewrite(column));
  }

  private boolean isNew(Schema.Field column) {
    return owner.definition().schema().getField(column.name()) == null;
  }

  private InstantTime mark() throws IOException {
    return owner.exclusively(state -> state.mark(Edit.Mark.OLD_COLUMNS));
  }

  private void commit(Function<InstantTime, Schema> schema) throws IOException {
    owner.runExclusively(
        state -> {
          InstantTime time = owner.nextCommandTime();
          SchemaCommits.publish(
              owner,
              schema.apply(time),
              time,
              owner.nextCommandTime(),
              new Transaction().edit(new Edit.SetMark(Edit.Mark.OLD_COLUMNS, InstantTime.ZERO)));
        });
  }
}
