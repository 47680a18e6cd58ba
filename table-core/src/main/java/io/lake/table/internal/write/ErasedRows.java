package io.lake.table.internal.write;

import static java.util.Objects.requireNonNullElse;

import io.lake.table.internal.datum.RowFingerprint;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import org.jspecify.annotations.Nullable;

/** Recognises the rows that an erasure keeps out of a table. Not thread-safe. */
public final class ErasedRows {
  final ErasedKeys keys;
  private final TableDefinition table;
  private final RowFingerprint fingerprints;

  public ErasedRows(TableDefinition table, ErasedKeys keys) {
    this.table = table;
    this.keys = keys;
    this.fingerprints = new RowFingerprint(table.schema());
  }

  boolean covers(Change change) {
    if (keys.isEmpty()) {
      return false;
    }
    return table.isAppendOnly()
        ? keys.covers(fingerprints.of(change.row()), Bytes.NONE, null)
        : covers(change.hash(), change.key(), change.isUnordered() ? null : change.ordering());
  }

  /** Under a partition index, a key may be erased in one partition or in all. */
  private boolean covers(@Nullable KeyHash identity, Bytes key, @Nullable Bytes ordering) {
    return (identity != null && keys.covers(identity, key, ordering))
        || (table.indexScope() == TableDefinition.IndexScope.PARTITION
            && keys.covers(KeyHash.of(key), key, ordering));
  }

  /** For the line of a row that is set aside. */
  public boolean coversLine(Bytes text) {
    if (keys.isEmpty()) {
      return false;
    }
    BadRowLine line = new BadRowLine(table, text.toString());

    Bytes key = requireNonNullElse(line.recordKey(), Bytes.NONE);
    return keys.covers(line.fingerprint(), key, null)
        || covers(line.identity(), key, line.ordering());
  }
}
