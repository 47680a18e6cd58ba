package io.lake.flink.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Reads a system table in one task, when the job runs. */
record SystemTableSource(SystemTable table, TableLocation location, @Nullable String asOf)
    implements ScanTableSource, Serializable {
  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    return InputFormatProvider.of(new Rows(this));
  }

  @Override
  public DynamicTableSource copy() {
    return new SystemTableSource(table, location, asOf);
  }

  @Override
  public String asSummaryString() {
    return "Lake " + table;
  }

  private static final class Rows extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1;

    private final SystemTableSource source;
    private transient @Nullable Iterator<RowData> rows;

    Rows(SystemTableSource source) {
      this.source = source;
    }

    @Override
    public void open(GenericInputSplit split) throws IOException {
      rows = source.table().rows(source.location(), source.asOf()).iterator();
    }

    @Override
    public boolean reachedEnd() {
      return !requireNonNull(rows).hasNext();
    }

    @Override
    public RowData nextRecord(RowData reuse) {
      return requireNonNull(rows).next();
    }
  }
}
