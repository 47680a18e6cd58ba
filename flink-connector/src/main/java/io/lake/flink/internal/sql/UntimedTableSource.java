package io.lake.flink.internal.sql;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;

/**
 * A read that ends, of rows that cannot be sorted by their event time. It takes the watermarks over
 * from the planner and makes none, so no row is late and windows close at the end of input.
 */
final class UntimedTableSource extends LakeTableSource implements SupportsWatermarkPushDown {
  UntimedTableSource(LakeTableSource source) {
    super(source);
  }

  @Override
  public void applyWatermark(WatermarkStrategy<RowData> declared) {}

  @Override
  public DynamicTableSource copy() {
    return new UntimedTableSource(this);
  }
}
