package io.lake.flink.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers that are stopped at any row, and whose splits then go to one. */
class OrderedReadTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void eachRowComesOnceAndInOrderAcrossRescaling(long seed) throws IOException {
    TableLocation location = TableLocation.of(directory.toString());
    Batches input = new Batches(seed, Batches.Kind.APPEND_ONLY);
    try (TestJob job =
        new TestJob("job", location.open(), new ManualClock(), Job.Services.DEFAULT, input, null)) {
      for (int i = 0; i < 6; i++) {
        job.commitBatch();
      }
    }
    List<String> order = seed == 1 ? List.of("batch") : List.of();
    ScanSettings settings = ScanSettings.of(location, new Configuration());
    Random random = new Random(seed);
    List<Split> plan = new ArrayList<>(SplitPlanner.latest(location.open()).plan(ScanRequest.ALL));
    Collections.shuffle(plan, random);

    List<RowData> all = new ArrayList<>();
    List<LakeSplit> state = new ArrayList<>();
    for (Split share : Shares.dealt(plan, 3, order)) {
      state.addAll(
          read(
              settings,
              List.of(new LakeSplit("" + share.lane(), share, 0)),
              random.nextInt(3),
              all));
    }
    assertThat(read(settings, state, Integer.MAX_VALUE, all)).isEmpty();
    assertThat(all)
        .extracting(row -> row.getLong(0))
        .containsExactlyInAnyOrderElementsOf(input.after(6).keySet());
  }

  private record Output(List<RowData> rows) implements ReaderOutput<RowData> {
    @Override
    public void collect(RowData row) {
      rows.add(row);
    }

    @Override
    public void collect(RowData row, long timestamp) {
      rows.add(row);
    }

    @Override
    public void emitWatermark(Watermark watermark) {}

    @Override
    public void markIdle() {}

    @Override
    public void markActive() {}

    @Override
    public SourceOutput<RowData> createOutputForSplit(String id) {
      return this;
    }

    @Override
    public void releaseOutputForSplit(String id) {}
  }

  /** Returns the reader's state after so many rows. */
  private static List<LakeSplit> read(
      ScanSettings settings, List<LakeSplit> splits, int most, List<RowData> all)
      throws IOException {
    Output output = new Output(new ArrayList<>());
    SplitSerializer serializer = new SplitSerializer();
    try (ScanReader reader = new ScanReader(null, settings)) {
      for (LakeSplit split : splits) {
        reader.addSplits(List.of(serializer.deserialize(1, serializer.serialize(split))));
      }
      reader.notifyNoMoreSplits();
      InputStatus status = InputStatus.MORE_AVAILABLE;
      while (status != InputStatus.END_OF_INPUT && output.rows().size() < most) {
        status = reader.pollNext(output);
      }
      assertThat(output.rows()).extracting(row -> row.getLong(1)).isSorted();
      all.addAll(output.rows());
      return reader.snapshotState(1);
    }
  }
}
