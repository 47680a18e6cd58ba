package io.lake.table.internal.lookup;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.basefile.KeyFilter;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Looks up one file group's rows by key. Each file is read at most once: logs as they are
 * committed, and the base file when a key that the logs do not resolve first passes its key range
 * and Bloom filter.
 */
public final class GroupRows {
  private final Storage storage;
  private final Schema schema;
  private final RowSpool spool;
  private final ScanSplit split;
  private final boolean uniqueKeys;
  private final SpooledRows logs;
  private final @Nullable KeyFilter filter;
  private List<DataFile> logsRead = List.of();

  /** The base file, or the whole merged slice if its logs cannot be read on their own. */
  private @Nullable SpooledRows rest;

  /**
   * @param filterBytes the heap that the base file's Bloom filter may take
   */
  public GroupRows(
      Storage storage,
      Schema schema,
      RowSpool spool,
      ScanSplit split,
      boolean uniqueKeys,
      long filterBytes)
      throws IOException {
    this.uniqueKeys = uniqueKeys;
    this.storage = storage;
    this.schema = schema;
    this.spool = spool;
    this.split = split;
    this.logs = new SpooledRows(spool);
    FileSlice slice = slice(split);
    DataFile base = slice.base();
    this.filter =
        base != null && split.spelling() == null && (isLayered(split) || slice.logs().isEmpty())
            ? BaseFileReader.keyFilter(storage, base).within(filterBytes)
            : null;
    if (isLayered(split)) {
      readNewLogs(slice);
    }
  }

  public static FileSlice slice(ScanSplit split) {
    return split.groups().get(0).slice();
  }

  /** Moves on to a later state of the group. False if that takes reading it afresh. */
  public boolean advanceTo(ScanSplit next) throws IOException {
    FileSlice slice = slice(next);
    if (!isLayered(split) || !isLayered(next)) {
      return slice.equals(slice(split))
          && (slice.logs().isEmpty() || next.rules().equals(split.rules()));
    }
    if (!Objects.equals(slice.base(), slice(split).base())
        || slice.logs().size() < logsRead.size()
        || !slice.logs().subList(0, logsRead.size()).equals(logsRead)) {
      return false;
    }
    readNewLogs(slice);
    return true;
  }

  public List<Bytes> get(Bytes key) throws IOException {
    List<RowSpool.Entry> entries = logs.get(key);
    if (entries.isEmpty() && (filter == null || filter.mightContain(key))) {
      entries = rest().get(key);
    }
    return entries.stream().map(RowSpool.Entry::row).filter(Objects::nonNull).toList();
  }

  public long filterBytes() {
    return filter == null ? 0 : filter.bytes();
  }

  public long spooledBytes() {
    return logs.bytes() + (rest == null ? 0 : rest.bytes());
  }

  /** Whether a later log simply overrides what came before it. */
  private boolean isLayered(ScanSplit split) {
    return uniqueKeys
        && split.rules().equals(MergeRules.COMMIT_TIME)
        && split.groups().get(0).nullColumns().isEmpty();
  }

  private void readNewLogs(FileSlice slice) throws IOException {
    List<DataFile> added = slice.logs().subList(logsRead.size(), slice.logs().size());
    if (!added.isEmpty()) {
      logs.putAll(open(new FileSlice(slice.group(), null, added)));
    }
    logsRead = slice.logs();
  }

  private SpooledRows rest() throws IOException {
    if (rest == null) {
      FileSlice slice = slice(split);
      SpooledRows rows = new SpooledRows(spool);
      rows.addAll(
          isLayered(split)
              ? open(new FileSlice(slice.group(), slice.base(), List.of()))
              : new SplitReader(storage, split, schema, SliceReader.MERGE_BYTES));
      rest = rows;
    }
    return rest;
  }

  private RowCursor open(FileSlice part) throws IOException {
    return SliceReader.openWithDeletes(
        storage, part, schema, split.rules(), Selection.ALL, SliceReader.MERGE_BYTES);
  }
}
