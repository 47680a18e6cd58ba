package io.lake.ingest;

import io.lake.ingest.value.ValueText;
import io.lake.table.Row;
import io.lake.table.Scan;
import io.lake.table.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows that a commit replaced or deleted, looked up in the snapshot before it. */
final class Replaced implements AutoCloseable {
  private static final long KEYS_AT_ONCE = Runtime.getRuntime().maxMemory() / 4096;

  private final Snapshot before;
  private final List<String> identity;
  private final Stream<Row> changeStream;
  private final Iterator<Row> changes;

  /** Whether each of the keys that are being looked up was deleted. */
  private final Map<String, Boolean> deleted = new HashMap<>();

  private Stream<Row> foundStream = Stream.empty();
  private Iterator<Row> found = Collections.emptyIterator();

  /**
   * @param identity the columns that tell one of the table's rows from another
   */
  Replaced(Snapshot before, Scan commit, List<String> identity) throws IOException {
    this.before = before;
    this.identity = identity;
    this.changeStream = commit.columns(identity.toArray(String[]::new)).rows();
    this.changes = changeStream.iterator();
  }

  /**
   * A whole old row, which is {@link Row#deleted} unless a new one has its key; null at the end.
   */
  @Nullable Row next() throws IOException {
    while (found.hasNext() || lookUpMore()) {
      if (found.hasNext()) {
        Row old = found.next();
        Boolean gone = deleted.get(ValueText.of(valuesOf(old, identity)));
        if (gone != null) {
          return new Row(old.values(), old.instant(), gone);
        }
      }
    }
    return null;
  }

  private boolean lookUpMore() throws IOException {
    deleted.clear();
    List<List<@Nullable Object>> keys = new ArrayList<>();
    while (keys.size() < KEYS_AT_ONCE && changes.hasNext()) {
      Row change = changes.next();
      deleted.put(ValueText.of(valuesOf(change, identity)), change.deleted());
      keys.add(valuesOf(change, before.keyColumns()));
    }
    if (keys.isEmpty()) {
      return false;
    }
    foundStream.close();
    foundStream = before.scan().keys(keys).rows();
    found = foundStream.iterator();
    return true;
  }

  private static List<@Nullable Object> valuesOf(Row row, List<String> columns) {
    List<@Nullable Object> values = new ArrayList<>();
    columns.forEach(column -> values.add(row.get(column)));
    return values;
  }

  @Override
  public void close() {
    foundStream.close();
    changeStream.close();
  }
}
