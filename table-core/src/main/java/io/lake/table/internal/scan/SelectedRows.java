package io.lake.table.internal.scan;

import io.lake.table.internal.merge.KeySearch;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads all rows of a split's file groups, or a selection of them. */
final class SelectedRows implements RowCursor {
  /** Up to this many keys are each tried against a base file's Bloom filter. */
  private static final int FEW_KEYS = 1024;

  private final GroupsCursor cursor;
  private final @Nullable BitSet positions;
  private int position = -1;

  /** With no positions, all rows. */
  SelectedRows(GroupsCursor cursor, @Nullable BitSet positions) {
    this.cursor = cursor;
    this.positions = positions;
  }

  /** The rows that some keys had before the split's changes, in the order of their files. */
  static SelectedRows former(
      Storage storage, ScanSplit split, Schema readSchema, KeySearch.Keys wanted, long memoryBytes)
      throws IOException {
    GroupsCursor.Side side = GroupsCursor.Side.FORMER;
    List<Bytes> few = new ArrayList<>();
    try (RowCursor keys = wanted.open()) {
      while (few.size() <= FEW_KEYS && keys.next()) {
        few.add(Bytes.of(keys.key().copy()));
      }
    }
    if (few.size() <= FEW_KEYS) {
      return new SelectedRows(
          new GroupsCursor(storage, split, side, readSchema, Selections.of(few), memoryBytes),
          few.isEmpty() ? new BitSet() : null);
    }
    Schema noColumns = Schemas.project(readSchema, List.of());
    return new SelectedRows(
        new GroupsCursor(storage, split, side, readSchema, memoryBytes),
        KeySearch.positions(
            () -> new GroupsCursor(storage, split, side, noColumns, memoryBytes / 2),
            wanted,
            memoryBytes / 2));
  }

  GroupsCursor groups() {
    return cursor;
  }

  @Override
  public boolean next() throws IOException {
    if (positions == null) {
      return cursor.next();
    }
    int target = positions.nextSetBit(position + 1);
    while (position < target && cursor.next()) {
      position++;
    }
    return target >= 0;
  }

  @Override
  public Bytes key() {
    return cursor.key();
  }

  @Override
  public Bytes commitTime() {
    return cursor.commitTime();
  }

  @Override
  public Bytes row() {
    return cursor.row();
  }

  @Override
  public void close() throws IOException {
    cursor.close();
  }
}
