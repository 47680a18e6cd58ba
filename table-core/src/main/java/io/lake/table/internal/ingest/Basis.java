package io.lake.table.internal.ingest;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.timeline.InstantTime;
import java.io.IOException;
import java.io.Serializable;

/**
 * The rows that a job reads from the table that it writes. It is taken before the job starts, and
 * must still hold when the job has taken the table. Every read of the job then saw the same rows,
 * and no commit came between them and its own.
 *
 * @param tableId empty if Lake had not made the table yet
 * @param complete false if a copy-on-write table had committed rows that readers could not see yet
 */
public record Basis(String tableId, InstantTime dataVersion, boolean complete)
    implements Serializable {

  /** The table's rows as they are now. */
  public static Basis of(Storage storage) throws IOException {
    String id = TableProperties.read(storage).map(TableProperties::tableId).orElse("");
    TableState state = Journal.read(storage).map(Journal::state).orElseGet(TableState::new);
    return new Basis(id, state.mark(Edit.Mark.DATA_VERSION), state.waitingSince().isEmpty());
  }

  /**
   * Whether a table has exactly the rows that were read. One that had no commit yet must still have
   * no rows.
   */
  public boolean holdsIn(String id, TableState state) {
    return complete
        && (dataVersion.equals(InstantTime.ZERO)
            ? state.groups().isEmpty() && state.waitingSince().isEmpty()
            : tableId.equals(id) && dataVersion.equals(state.mark(Edit.Mark.DATA_VERSION)));
  }
}
