package io.lake.flink.internal.types;

import java.util.Optional;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** The one use of the table runtime's internal type information, which has no public twin. */
public final class RowTypeInformation {
  private RowTypeInformation() {}

  public static TypeInformation<RowData> of(RowType type) {
    return InternalTypeInfo.of(type);
  }

  /** The type of a stream's rows, if the stream knows it. */
  public static Optional<RowType> rowType(TypeInformation<?> information) {
    return information instanceof InternalTypeInfo<?> internal
            && internal.toLogicalType() instanceof RowType type
        ? Optional.of(type)
        : Optional.empty();
  }
}
