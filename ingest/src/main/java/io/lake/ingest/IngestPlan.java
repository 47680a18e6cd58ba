package io.lake.ingest;

import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.schema.ColumnFormats;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.avro.Schema;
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

  /**
   * The same plan for other columns of its table.
   *
   * @param sparse more columns that a whole file may lack
   * @param valueless more for {@link AllowedChanges#valueless}
   */
  IngestPlan withColumns(
      Schema rows, Set<String> sparse, Set<String> valueless, IngestRequest request) {
    RowType grown = AvroSchemas.toRowType(rows);
    List<String> names = grown.getFieldNames();
    // A column that has taken its new name may have come under its old one before.
    Set<String> placeless = new TreeSet<>(type.getFieldNames());
    placeless.removeAll(names);
    placeless.addAll(valueless);
    boolean fillsAll = request.optional().contains("*");
    return new IngestPlan(
        input,
        columnFormats,
        allowed.withColumns(names, Findings.markedInferred(rows), placeless),
        transformed,
        grown,
        key,
        ordering,
        partitions,
        deleteField,
        Stream.concat(optional.stream(), (fillsAll ? names : sparse).stream()).distinct().toList(),
        fillsAll ? names : filled,
        partial);
  }

  /** The sink that takes such rows, were they of this type. */
  SinkSettings sinkSettings(IngestRequest request, RowType rows) {
    Map<String, String> options = new HashMap<>(request.options());
    if (ordering != null) {
      options.put(LakeOptions.ORDERING_FIELD.key(), ordering);
    }
    if (deleteField != null && rows.getFieldNames().contains(deleteField)) {
      options.put(LakeOptions.DELETE_FIELD.key(), deleteField);
    } else if (request.deleteField() != null) {
      options.put(LakeOptions.DELETE_FIELD.key(), "");
    }
    SinkSettings settings =
        new SinkDeclaration(
                request.table(),
                rows,
                key,
                partitions,
                OptionParser.parse(options, LakeOptions.WRITE))
            .resolve(null);
    // The sink knows only a delete field that is one of the table's columns. That of rows set aside
    // is no mark of the table's input.
    return request.deleteField() == null
            || deleteField == null
            || BadRows.DELETE.equals(request.deleteField())
        ? settings
        : settings.remembering(LakeOptions.DELETE_FIELD.key(), deleteField);
  }

  /** Whether the rows are {@link BadRows carriers}. */
  boolean makesCarriers() {
    return input.setsBadRowsAside() || !key.isEmpty();
  }
}
