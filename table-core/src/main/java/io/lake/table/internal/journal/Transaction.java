package io.lake.table.internal.journal;

import io.lake.table.internal.layout.TableProperties;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Builds one journal entry. Every file that it moves must already be staged. */
public final class Transaction {
  private final List<Edit> edits = new ArrayList<>();
  private final List<List<FileChange>> stages = new ArrayList<>();
  private @Nullable FileChange commitPoint;

  public Transaction edit(Edit edit) {
    edits.add(edit);
    return this;
  }

  /** Adds changes that run in parallel, after all earlier ones. */
  public Transaction then(List<FileChange> changes) {
    if (!changes.isEmpty()) {
      stages.add(List.copyOf(changes));
    }
    for (FileChange change : changes) {
      if (change.checksum() != null) {
        edits.add(new Edit.AddChecksum(change.target(), change.checksum()));
      } else if (change.source() == null
          && change.target().startsWith(TableProperties.TIMELINE + "/")) {
        edits.add(new Edit.DropChecksum(change.target()));
      }
    }
    return this;
  }

  public Transaction then(FileChange change) {
    return then(List.of(change));
  }

  /** Adds the move that makes the commit visible, to Hudi's readers and Lake's alike. */
  public Transaction commitPoint(FileChange change) {
    commitPoint = change;
    return then(change);
  }

  Entry toEntry(long number, boolean voidsPrevious) {
    return new Entry(
        number,
        UUID.randomUUID().getLeastSignificantBits(),
        voidsPrevious,
        List.copyOf(edits),
        List.copyOf(stages),
        commitPoint);
  }
}
