package io.lake.table.spi.read;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.merge.KeySearch;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitCodec;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A part of a planned read, which any process can read. */
public final class Split implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The heap that a task may spend on merging, over all the splits that it has open. */
  public static final long MERGE_BYTES = SliceReader.MERGE_BYTES;

  private final ScanSplit split;

  private Split(ScanSplit split) {
    this.split = split;
  }

  static List<Split> wrap(List<ScanSplit> splits) {
    return splits.stream().map(Split::new).toList();
  }

  static List<ScanSplit> unwrap(List<Split> splits) {
    return splits.stream().map(each -> each.split).toList();
  }

  /** One split with the rows of several, to be sorted by these columns if any are given. */
  public static Split join(List<Split> splits, int lane, @Nullable List<String> order) {
    return new Split(ScanSplit.join(unwrap(splits), lane, order));
  }

  /** Reads what {@link #toBytes} gave, in this release or an earlier one. */
  public static Split fromBytes(byte[] bytes) {
    return new Split(SplitCodec.decode(bytes));
  }

  public byte[] toBytes() {
    return SplitCodec.encode(split);
  }

  /** The splits that this one was joined from. */
  public List<Split> parts() {
    return wrap(split.parts());
  }

  /** The reader that all changes to this split's keys go to, so that they stay in order. */
  public int lane() {
    return split.lane();
  }

  public @Nullable List<String> order() {
    return split.order();
  }

  public boolean hasDeletes() {
    return split.deletes() != null;
  }

  /** The partition of its first file group. */
  public String partition() {
    return split.groups().get(0).slice().group().partition();
  }

  public long bytes() {
    return split.bytes();
  }

  /** About how many records its files have. */
  public long records() {
    return split.groups().stream()
        .flatMap(group -> group.slice().files().stream())
        .mapToLong(DataFile::estimatedRecords)
        .sum();
  }

  /** Its rows, in an order that depends on the split alone. */
  public RowCursor open(Storage storage, Schema columns, long mergeBytes) {
    return new SplitReader(storage, split, columns, mergeBytes);
  }

  /** The same rows in batches, unless the split reports changes or its rows need rewriting. */
  public Optional<ColumnBatches> openBatches(Storage storage, Schema columns, long mergeBytes)
      throws IOException {
    return SplitReader.openBatches(storage, split, columns, mergeBytes);
  }

  /** A record key that several of its rows have, if there is one. */
  public Optional<String> repeatedKey(Storage storage, Schema row) throws IOException {
    Schema noColumns = Schemas.project(row, List.of());
    return KeySearch.repeated(() -> open(storage, noColumns, MERGE_BYTES), MERGE_BYTES);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Split that && split.equals(that.split);
  }

  @Override
  public int hashCode() {
    return split.hashCode();
  }
}
