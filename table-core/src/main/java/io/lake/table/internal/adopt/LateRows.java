package io.lake.table.internal.adopt;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ListedTable;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.avro.Schema;

/** Finds the rows that event-time merging hides, and that commit-time merging would show. */
final class LateRows {
  private final Storage storage;
  private final long memoryBytes;
  private final Set<FileSlice> sound = new HashSet<>();

  LateRows(Storage storage, long memoryBytes) {
    this.storage = storage;
    this.memoryBytes = memoryBytes;
  }

  /** The newest readable instant that has some. */
  Optional<InstantTime> newestInstant(ListedTable listed) throws IOException {
    InstantTime earliest = listed.snapshot().earliestRetained();
    TreeSet<InstantTime> times = new TreeSet<>();
    listed.files(0).stream()
        .filter(tracked -> tracked.file().isLog())
        .forEach(tracked -> times.add(InstantTime.max(earliest, tracked.file().instant())));
    for (InstantTime time : times.descendingSet()) {
      if (existIn(listed.snapshot().asOf(time))) {
        return Optional.of(time);
      }
    }
    return Optional.empty();
  }

  boolean existIn(TableSnapshot snapshot) throws IOException {
    MergeRules rules = snapshot.mergeRules();
    for (FileSlice slice : snapshot.slices()) {
      if (!slice.logs().isEmpty() && !sound.contains(slice)) {
        // The two rules pick different versions of a key only if their ordering values differ.
        Schema columns =
            Schemas.project(
                Schemas.withMetaColumns(snapshot.definition().schema()),
                List.of(
                    Schemas.COMMIT_TIME,
                    Schemas.RECORD_KEY,
                    requireNonNull(snapshot.definition().orderingField())));
        if (digest(slice, columns, rules) != digest(slice, columns, MergeRules.COMMIT_TIME)) {
          return true;
        }
        sound.add(slice);
      }
    }
    return false;
  }

  /** The same for the same rows in any order. */
  private long digest(FileSlice slice, Schema columns, MergeRules rules) throws IOException {
    try (RowCursor rows = SliceReader.open(storage, slice, columns, rules, memoryBytes)) {
      long sum = 0;
      while (rows.next()) {
        sum += KeyHash.of(rows.row()).high();
      }
      return sum;
    }
  }
}
