package io.lake.table.internal.scan;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.KeySearch;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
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

/** Goes through the file groups of a split one after another, keeping the split's keys only. */
final class GroupsCursor implements RowCursor {

  /** What is read of each group. */
  enum Side {
    /** The merged slice, deletes included. */
    AFTER,
    /** The keys that may be gone: a slice's deletes, or else all that the group held before. */
    MAYBE_DELETED,
    /** The rows that the group held before the changes. */
    FORMER
  }

  /** Up to this many keys are each tried against a base file's Bloom filter. */
  private static final int FEW_KEYS = 1024;

  private final Storage storage;
  private final ScanSplit split;
  private final List<GroupRead> groups;
  private final Side side;
  private final Schema readSchema;
  private final long memoryBytes;
  private final Selection selection;
  private int index = -1;
  private @Nullable RowCursor current;
  private boolean sawDelete;

  /** The positions of the rows to return; null for all. */
  private @Nullable BitSet positions;

  private int position = -1;

  GroupsCursor(Storage storage, ScanSplit split, Side side, Schema readSchema, long memoryBytes) {
    this(storage, split, side, readSchema, Selections.of(split), memoryBytes);
  }

  private GroupsCursor(
      Storage storage,
      ScanSplit split,
      Side side,
      Schema readSchema,
      Selection selection,
      long memoryBytes) {
    this.groups = side == Side.FORMER ? requireNonNull(split.former()).groups() : split.groups();
    this.storage = storage;
    this.split = split;
    this.side = side;
    this.readSchema = readSchema;
    this.memoryBytes = memoryBytes;
    this.selection = selection;
  }

  /** The rows that some keys had before the split's changes, in the order of their files. */
  static GroupsCursor former(
      Storage storage, ScanSplit split, Schema readSchema, KeySearch.Keys wanted, long memoryBytes)
      throws IOException {
    List<Bytes> few = new ArrayList<>();
    try (RowCursor keys = wanted.open()) {
      while (few.size() <= FEW_KEYS && keys.next()) {
        few.add(Bytes.of(keys.key().copy()));
      }
    }
    if (few.size() <= FEW_KEYS) {
      GroupsCursor rows =
          new GroupsCursor(storage, split, Side.FORMER, readSchema, Selection.of(few), memoryBytes);
      return few.isEmpty() ? rows.only(new BitSet()) : rows;
    }
    Schema noColumns = Schemas.project(readSchema, List.of());
    KeySearch.Keys stored =
        () -> new GroupsCursor(storage, split, Side.FORMER, noColumns, memoryBytes / 2);
    return new GroupsCursor(storage, split, Side.FORMER, readSchema, memoryBytes)
        .only(KeySearch.positions(stored, wanted, memoryBytes / 2));
  }

  /** Makes a new cursor return only the rows at these positions. */
  GroupsCursor only(BitSet wanted) {
    positions = wanted;
    return this;
  }

  @Override
  public boolean next() throws IOException {
    if (positions == null) {
      return advance();
    }
    int target = positions.nextSetBit(position + 1);
    while (position < target && advance()) {
      position++;
    }
    return target >= 0;
  }

  private boolean advance() throws IOException {
    while (true) {
      while (current != null && current.next()) {
        sawDelete |= current.isDelete();
        boolean wantsDeletes = side == Side.MAYBE_DELETED && group().before() == null;
        if (current.isDelete() == wantsDeletes) {
          return true;
        }
      }
      close();
      if (index + 1 == groups.size()) {
        return false;
      }
      index++;
      current = open(group());
    }
  }

  GroupRead group() {
    return groups.get(index);
  }

  /** Whether a delete has come by, returned or not. */
  boolean sawDelete() {
    return sawDelete;
  }

  @Override
  public boolean isDelete() {
    return requireNonNull(current).isDelete();
  }

  @Override
  public Bytes key() throws IOException {
    return requireNonNull(current).key();
  }

  @Override
  public Bytes logPosition() throws IOException {
    return requireNonNull(current).logPosition();
  }

  @Override
  public Bytes commitTime() throws IOException {
    return requireNonNull(current).commitTime();
  }

  @Override
  public Bytes row() throws IOException {
    return requireNonNull(current).row();
  }

  @Override
  public void close() throws IOException {
    RowCursor open = current;
    current = null;
    if (open != null) {
      open.close();
    }
  }

  private RowCursor open(GroupRead read) throws IOException {
    FileSlice slice = read.slice();
    MergeRules rules = split.rules();
    if (side == Side.MAYBE_DELETED && read.before() != null) {
      slice = read.before();
      rules = rules.upTo(requireNonNull(split.after()));
    } else if (side == Side.FORMER) {
      rules = rules.upTo(requireNonNull(split.after()));
    }
    String keyColumn = split.keyColumn();
    Schema schema = keyColumn == null ? readSchema : KeysByValue.widen(readSchema, keyColumn);
    if (split.spelling() != null) {
      schema = NormalizedKeys.widen(schema, split.spelling());
    }
    Schema wanted = read.schemaFor(schema);
    Schema stored =
        read.fills(wanted) ? Schemas.without(wanted, read.pathValues().keySet()) : wanted;
    RowCursor changes =
        SliceReader.openWithDeletes(storage, slice, stored, rules, selection, memoryBytes);
    if (read.fills(wanted)) {
      changes = new PathColumns(changes, wanted, read.pathValues());
    }
    if (split.spelling() != null) {
      return new NormalizedKeys(changes, readSchema, split);
    }
    return keyColumn == null
        ? changes
        : new KeysByValue(changes, readSchema, keyColumn, requireNonNull(split.keys()));
  }
}
