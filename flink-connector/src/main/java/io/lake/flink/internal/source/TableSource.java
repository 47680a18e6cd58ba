package io.lake.flink.internal.source;

import io.lake.flink.internal.types.RowTypeInformation;
import java.io.IOException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/**
 * A source of a table's rows. Its kinds differ in their enumerator, whose state is an {@code S}.
 */
abstract class TableSource<S>
    implements Source<RowData, LakeSplit, S>, ResultTypeQueryable<RowData> {
  private static final long serialVersionUID = 1L;

  final ScanSettings settings;

  TableSource(ScanSettings settings) {
    this.settings = settings;
  }

  @Override
  public Boundedness getBoundedness() {
    return settings.mode().streaming() ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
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
  public SimpleVersionedSerializer<LakeSplit> getSplitSerializer() {
    return new SplitSerializer();
  }
}
