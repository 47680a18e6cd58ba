package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.request.Tables;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends every poll with its position, since a checkpoint may come between any two. */
final class FeedReader
    implements StatelessSource.Reader<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> {
  private static final Logger LOG = LoggerFactory.getLogger(FeedReader.class);
  private static final int ROWS_PER_POLL = 1024;
  private static final long LONGEST_PAUSE_MILLIS = 30_000;

  private final FeedSource source;
  private final Map<String, String> positions = new HashMap<>();

  private CompletableFuture<Void> available = CompletableFuture.completedFuture(null);
  private CurrentPlan plan;
  private Feed.@Nullable Cursor cursor;
  private Feed.@Nullable Piece piece;
  private @Nullable RecordRows rows;
  private long rowsRead;
  private int knownRemarks;

  FeedReader(FeedSource source) {
    this.source = source;
    this.plan = source.seed()::plan;
  }

  @Override
  public InputStatus pollNext(
      ReaderOutput<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> output)
      throws IOException {
    if (!available.isDone()) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    if (rows == null && !openNext(output)) {
      Duration interval = source.seed().request().source().interval();
      if (interval == null) {
        return InputStatus.END_OF_INPUT;
      }
      long pause = Math.min(interval.toMillis() / 2, LONGEST_PAUSE_MILLIS);
      available =
          new CompletableFuture<Void>().completeOnTimeout(null, pause, TimeUnit.MILLISECONDS);
      return InputStatus.NOTHING_AVAILABLE;
    }
    Feed.Piece current = requireNonNull(piece);
    long limit = current.isDivisible() ? ROWS_PER_POLL : Long.MAX_VALUE;
    long count =
        requireNonNull(rows)
            .send(limit, (row, omits) -> output.collect(Either.Left(Tuple2.of(row, omits))));
    rowsRead += count;
    String position = current.positionAfter(rowsRead, count < limit);
    positions.put(current.name(), position);
    output.collect(Either.Right(Tuple2.of(current.name(), position)));
    plan.takePositions()
        .forEach((name, value) -> output.collect(Either.Right(Tuple2.of(name, value))));
    if (count < limit) {
      // The command has shown those from the start of the file.
      requireNonNull(rows).remarks().stream()
          .skip(knownRemarks)
          .forEach(remark -> LOG.warn("{}", remark));
      close();
    }
    return InputStatus.MORE_AVAILABLE;
  }

  private boolean openNext(
      ReaderOutput<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> output)
      throws IOException {
    if (cursor == null) {
      positions.putAll(Tables.positions(source.seed().request().table().open()));
      plan = source.seed().open(positions);
      cursor = source.feed().open(positions);
    }
    piece = cursor.next();
    if (piece == null) {
      return false;
    }
    cursor
        .moved()
        .forEach((name, position) -> output.collect(Either.Right(Tuple2.of(name, position))));
    rows = RecordRows.open(piece, plan);
    knownRemarks = rows.remarks().size();
    rowsRead = piece.rowsRead();
    rows.skip(rowsRead);
    return true;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return available;
  }

  @Override
  public void start() {}

  @Override
  public List<SourceSplit> snapshotState(long checkpoint) {
    return List.of();
  }

  @Override
  public void close() throws IOException {
    if (rows != null) {
      rows.close();
      rows = null;
    }
  }
}
