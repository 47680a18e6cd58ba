package io.lake.table.spi.commit;

import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.session.CommitState;
import io.lake.table.internal.session.CompactionQueue;
import io.lake.table.internal.view.SyncRunner;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.time.Clock;

/** Lets the tests of other packages run a session on their own storage and clock. */
public final class Sessions {
  private Sessions() {}

  public static CommitSession start(
      Storage storage, Job job, Holder holder, Clock clock, CommitState restored)
      throws IOException {
    return CommitSession.start(storage, job, holder, clock, restored);
  }

  public static boolean isOver(Storage storage, Holder job) throws IOException {
    return CommitSession.isOver(storage, job);
  }

  public static CompactionQueue queueOf(CommitSession session) {
    return session.compactionQueue();
  }

  public static SyncRunner syncsOf(CommitSession session) {
    return session.syncs();
  }
}
