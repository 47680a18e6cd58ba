package io.lake.flink.internal.source;

import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/**
 * Reads a snapshot or a range of changes, planned when the job starts. A restored job keeps to it.
 */
public final class ScanSource
    implements Source<RowData, LakeSplit, List<LakeSplit>>, ResultTypeQueryable<RowData> {
  private static final long serialVersionUID = 1L;

  private final ScanSettings settings;

  public ScanSource(ScanSettings settings) {
    this.settings = settings;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return RowTypeInformation.of(settings.producedType());
  }

  @Override
  public SourceReader<RowData, LakeSplit> createReader(SourceReaderContext context)
      throws IOException {
    return new ScanReader(context, settings);
  }

  @Override
  public SplitEnumerator<LakeSplit, List<LakeSplit>> createEnumerator(
      SplitEnumeratorContext<LakeSplit> context) throws IOException {
    SplitPlanner snapshot = settings.mode().snapshot(settings.location().open());
    // The largest go first, so that the readers finish together.
    List<Split> plan =
        snapshot.plan(settings.mode().narrow(settings.request(), snapshot)).stream()
            .sorted(Comparator.comparingLong(Split::bytes).reversed())
            .toList();
    List<String> order = settings.needs().order();
    List<Split> splits =
        settings.withFormerRows(
            snapshot,
            order == null ? plan : Shares.dealt(plan, context.currentParallelism(), order));
    return restoreEnumerator(
        context,
        IntStream.range(0, splits.size())
            .mapToObj(i -> new LakeSplit(Integer.toString(i), splits.get(i), 0))
            .toList());
  }

  @Override
  public SplitEnumerator<LakeSplit, List<LakeSplit>> restoreEnumerator(
      SplitEnumeratorContext<LakeSplit> context, List<LakeSplit> pending) {
    return new SnapshotEnumerator(context, pending);
  }

  @Override
  public SimpleVersionedSerializer<LakeSplit> getSplitSerializer() {
    return new SplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<List<LakeSplit>> getEnumeratorCheckpointSerializer() {
    return new PendingSplitsSerializer();
  }
}
