package io.lake.ingest;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;

/** Another table: its rows on the first run, and its changes from then on. */
final class TableInput implements Input {
  private final IngestRequest request;
  private final TableLocation location;
  private final TableDefinition definition;

  TableInput(IngestRequest request, TableLocation location) throws IOException {
    if (location.path().equals(request.table().path())) {
      throw new LakeException("--source and --table are the same table. Give another --table.");
    }
    if (request.source().format() != null) {
      throw new LakeException("The source " + location + " is a table. Leave out --source-format.");
    }
    this.request = request;
    this.location = location;
    this.definition = SplitPlanner.latest(location.open()).definition();
    if (marksDeletes() && definition.schema().getField(Records.DELETED) != null) {
      throw new LakeException(
          "The source "
              + location
              + " has a column '"
              + Records.DELETED
              + "', the name under which ingest marks deletes. Copy it with SQL instead.");
    }
  }

  static boolean isTable(TableLocation location) throws IOException {
    boolean plainFile =
        location.scheme().equals("file") && !Files.isDirectory(Path.of(location.path()));
    return !plainFile && location.open().exists(Tables.PROPERTIES);
  }

  @Override
  public List<RecordSource> samples() {
    return List.of(
        settings ->
            new TableFeed.Changes(
                location, definition.schema(), marksDeletes(), Stream.empty(), null));
  }

  @Override
  public boolean marksDeletes() {
    return !definition.isAppendOnly();
  }

  /** The changes come in their final order, so the copy needs no ordering column. */
  @Override
  public IngestRequest suggest(IngestRequest given) {
    if (!given.key().isEmpty() || given.transform() != null) {
      return given;
    }
    Map<String, String> options = new HashMap<>(given.options());
    if (marksDeletes() && definition.indexScope() == TableDefinition.IndexScope.PARTITION) {
      options.putIfAbsent(LakeOptions.INDEX_SCOPE.key(), "partition");
    }
    return given.withLayout(
        definition.keyFields(),
        Objects.requireNonNullElse(given.partitions(), definition.partitionFields()),
        options);
  }

  @Override
  public DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, GrowingPlan.Seed seed) {
    // No checkpoint can pass while one of the source's commits is read, or its first snapshot.
    flink.getCheckpointConfig().setCheckpointTimeout(Duration.ofDays(1).toMillis());
    String name = "table:" + Objects.requireNonNullElse(request.source().id(), location.path());
    return FeedSource.read(
        flink,
        new TableFeed(location, name, request.source().isContinuous(), oldRowsBy(seed.plan())),
        seed);
  }

  /** None if each change finds its row in the target by the key that it has in the source. */
  private List<String> oldRowsBy(IngestPlan plan) {
    List<String> identity = new ArrayList<>(definition.keyFields());
    if (marksDeletes() && definition.indexScope() == TableDefinition.IndexScope.PARTITION) {
      identity.addAll(definition.partitionFields());
    }
    boolean sameKey = Set.copyOf(identity).equals(Set.copyOf(plan.input().identity().columns()));
    return plan.input().identity().key().isEmpty()
            || (sameKey
                && (request.transform() == null
                    || new QueryText(request.transform()).keeps(identity)))
        ? List.of()
        : identity;
  }

  @Override
  public String toString() {
    return "the table " + location;
  }
}
