package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.MapRecords;
import io.lake.ingest.input.Records;
import io.lake.table.ChangeFeed;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.Snapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.CommitFollower;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A table's commits. The position is the instant of the last one that was read.
 *
 * @param identity the columns by which to find the rows that a commit replaced; none if the target
 *     needs no old rows
 */
record TableFeed(TableLocation location, String name, boolean continuous, List<String> identity)
    implements Feed {
  @Override
  public Cursor open(Map<String, String> positions) throws IOException {
    LakeTable table = LakeTable.open(location.path(), location.settings());
    String start = positions.get(name);
    if (start != null) {
      requireFollowable(start);
    }
    ChangeFeed changes = start == null ? table.follow() : table.followAfter(start);
    String newest = table.snapshot().instant();
    return () -> {
      // A run that is to end must not chase a busy table for ever.
      if (!continuous
          && positions.getOrDefault(name, "").compareTo(newest) >= 0
          && !Objects.equals(start, positions.get(name))) {
        return null;
      }
      ChangeFeed.Batch batch = changes.poll().orElse(null);
      if (batch == null) {
        return null;
      }
      String last = positions.get(name);
      Snapshot before =
          last == null || identity.isEmpty() ? null : table.snapshotAsOf(retained(last));
      return new Commit(location, name, batch, before, identity);
    };
  }

  /**
   * Cleaning may have passed the last commit that was read, but then no rows have changed between.
   */
  private String retained(String commit) throws IOException {
    return InstantTime.max(
            new InstantTime(commit), SplitPlanner.latest(location.open()).earliestRetained())
        .text();
  }

  /** {@code followAfter} takes any time, so it would go on in a table that has been replaced. */
  private void requireFollowable(String commit) throws IOException {
    try {
      CommitFollower.next(
          location.open(), new CommitFollower.Position(new InstantTime(commit), true));
    } catch (LakeException e) {
      throw new LakeException(
          e.getMessage()
              + " To have ingest do that, write to a new --table, or truncate this one and give a new --source-id.",
          e);
    }
  }

  private record Commit(
      TableLocation location,
      String name,
      ChangeFeed.Batch batch,
      @Nullable Snapshot before,
      List<String> identity)
      implements Piece {
    @Override
    public Records open(InputSettings settings) throws IOException {
      Snapshot snapshot = batch.snapshot();
      Schema schema = new Schema.Parser().parse(snapshot.avroSchema());
      return new Changes(
          location,
          schema,
          !snapshot.keyColumns().isEmpty(),
          batch.scan().rows(),
          before == null ? null : new Replaced(before, batch.scan(), identity));
    }

    @Override
    public long rowsRead() {
      return 0;
    }

    /** Compaction and cleaning change the order in which its rows are read. */
    @Override
    public boolean isDivisible() {
      return false;
    }

    @Override
    public String positionAfter(long rows, boolean end) {
      return batch.snapshot().instant();
    }

    @Override
    public String toString() {
      return location.path();
    }
  }

  static final class Changes extends MapRecords {
    private final TableLocation location;
    private final boolean keyed;
    private final Stream<Row> stream;
    private final Iterator<Row> rows;
    private final @Nullable Replaced replaced;
    private String commit = "";

    /**
     * @param replaced rows that all come first, since one change may take the key that another
     *     gives up
     */
    Changes(
        TableLocation location,
        Schema schema,
        boolean keyed,
        Stream<Row> stream,
        @Nullable Replaced replaced) {
      super(keyed ? withDeleteMark(schema) : schema);
      this.location = location;
      this.keyed = keyed;
      this.replaced = replaced;
      this.stream = stream;
      this.rows = stream.iterator();
    }

    private static Schema withDeleteMark(Schema schema) {
      List<Schema.Field> fields = new ArrayList<>();
      schema.getFields().forEach(field -> fields.add(new Schema.Field(field, field.schema())));
      fields.add(new Schema.Field(DELETED, Schema.create(Schema.Type.BOOLEAN)));
      return Schema.createRecord(schema.getName(), null, schema.getNamespace(), false, fields);
    }

    @Override
    protected @Nullable Map<String, @Nullable Object> read() throws IOException {
      Row row = replaced == null ? null : replaced.next();
      half =
          replaced == null
              ? Half.NONE
              : row == null ? Half.NEW : row.deleted() ? Half.NONE : Half.OLD;
      while (row == null && rows.hasNext()) {
        Row change = rows.next();
        row = replaced != null && change.deleted() ? null : change;
      }
      if (row == null) {
        return null;
      }
      commit = row.instant();
      if (!keyed) {
        return row.values();
      }
      Map<String, @Nullable Object> marked = new HashMap<>(row.values());
      marked.put(DELETED, row.deleted());
      return marked;
    }

    @Override
    public String position() {
      return location + (commit.isEmpty() ? "" : ", commit " + commit);
    }

    @Override
    public void close() {
      stream.close();
      if (replaced != null) {
        replaced.close();
      }
    }
  }
}
