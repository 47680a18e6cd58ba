package io.lake.sync.internal.bigquery;

import io.lake.table.spi.sync.SyncTable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * All that a sync publishes of one snapshot. Paths are relative to the table.
 *
 * @param definitions in the order in which to make them
 * @param deltas the slice that each listed delta is made from, by path
 * @param emptyFile the file with no rows that stands in, if the table has no file
 * @param notes what the user would not expect
 */
public record Plan(
    List<Definition> definitions,
    String manifestPath,
    String manifest,
    Map<String, SyncTable.Delta> deltas,
    @Nullable String emptyFile,
    List<String> notes) {

  /** The full name that users query. */
  public String queriedAs() {
    return main().name().toString();
  }

  Definition main() {
    return definitions.get(definitions.size() - 1);
  }

  /** The files that the sync itself keeps in the table's storage for this plan. */
  Set<String> ownFiles() {
    Set<String> files = new TreeSet<>(deltas.keySet());
    files.add(manifestPath);
    if (emptyFile != null) {
      files.add(emptyFile);
    }
    return files;
  }
}
