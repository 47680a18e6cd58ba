package io.lake.ingest;

import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.schema.ColumnFormats;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * How records become the table's rows. Key, ordering, partition and optional columns are named
 * exactly as in {@code type}.
 *
 * @param transformed whether the run has a query, whose input or result these records are
 * @param deleteField a column of the input, which the table need not have
 * @param optional the columns that a whole file may lack
 * @param filled the columns that a record may leave out even if its key is stored
 * @param partial whether any other that it leaves out keeps its stored value
 */
record IngestPlan(
    InputSettings input,
    ColumnFormats columnFormats,
    AllowedChanges allowed,
    boolean transformed,
    RowType type,
    List<String> key,
    @Nullable String ordering,
    List<String> partitions,
    @Nullable String deleteField,
    List<String> optional,
    List<String> filled,
    boolean partial)
    implements Serializable {

  /** Of the rows that {@link RecordRows} makes. A delete may have a null in any column. */
  TypeInformation<RowData> rowTypeInformation() {
    return makesCarriers()
        ? RowTypeInformation.of(BadRows.carrierOf(type))
        : plainRowTypeInformation();
  }

  /** The same for rows that are no carriers. */
  TypeInformation<RowData> plainRowTypeInformation() {
    List<RowType.RowField> nullable =
        type.getFields().stream()
            .map(field -> new RowType.RowField(field.getName(), field.getType().copy(true)))
            .toList();
    return RowTypeInformation.of(new RowType(false, nullable));
  }

  /** Whether the rows are {@link BadRows carriers}. */
  boolean makesCarriers() {
    return input.setsBadRowsAside() || !key.isEmpty();
  }
}
