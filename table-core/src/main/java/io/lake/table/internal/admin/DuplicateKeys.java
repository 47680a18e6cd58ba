package io.lake.table.internal.admin;

import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * Finds keys that have more than one live row, in several passes if the keys do not fit in memory.
 */
public final class DuplicateKeys {
  private static final int BYTES_PER_KEY = 128;

  /** For files whose row count is not recorded. */
  private static final int FEWEST_BYTES_PER_ROW = 8;

  /** A key and two file groups that both hold it. */
  public record Duplicate(String key, FileGroupId one, FileGroupId other) {
    @Override
    public String toString() {
      return "The key %s has a row in both %s and %s."
          .formatted(Text.quote(key), Text.quote(one.toString()), Text.quote(other.toString()));
    }
  }

  private DuplicateKeys() {}

  static List<String> find(
      Storage storage, TableSnapshot snapshot, List<FileSlice> slices, long memoryBytes, int most)
      throws IOException {
    long rows =
        slices.stream()
            .flatMap(slice -> slice.files().stream())
            .mapToLong(
                file -> file.records() >= 0 ? file.records() : file.length() / FEWEST_BYTES_PER_ROW)
            .sum();
    TableDefinition.IndexScope scope = snapshot.definition().indexScope();
    List<String> found = new ArrayList<>();
    for (Duplicate key : search(storage, snapshot, slices, scope, rows, memoryBytes, most)) {
      found.add(key + " Restore a savepoint, or copy the rows into a new table.");
    }
    if (found.size() == most) {
      found.add("The search for doubled keys stopped after " + most + ".");
    }
    return found;
  }

  /** Searches slices, which have this many rows, for keys that are twice in one scope. */
  public static List<Duplicate> search(
      Storage storage,
      TableSnapshot snapshot,
      List<FileSlice> slices,
      TableDefinition.IndexScope scope,
      long rows,
      long memoryBytes,
      int most)
      throws IOException {
    long passes = rows * BYTES_PER_KEY / memoryBytes + 1;
    boolean global = scope == TableDefinition.IndexScope.GLOBAL;
    Schema noColumns = Schemas.project(snapshot.definition().schema(), List.of());
    List<Duplicate> found = new ArrayList<>();
    for (long pass = 0; pass < passes; pass++) {
      Map<KeyHash, FileGroupId> seen = new HashMap<>();
      for (FileSlice slice : slices) {
        KeyHash partition = KeyHash.of(Bytes.utf8(slice.group().partition()));
        try (RowCursor cursor =
            SliceReader.open(storage, slice, noColumns, snapshot.mergeRules(), memoryBytes)) {
          while (cursor.next()) {
            KeyHash key = KeyHash.of(cursor.key());
            FileGroupId other =
                Math.floorMod(key.low(), passes) == pass
                    ? seen.put(global ? key : key.within(partition), slice.group())
                    : null;
            if (other != null) {
              found.add(new Duplicate(cursor.key().toString(), other, slice.group()));
              if (found.size() == most) {
                return found;
              }
            }
          }
        }
      }
    }
    return found;
  }
}
