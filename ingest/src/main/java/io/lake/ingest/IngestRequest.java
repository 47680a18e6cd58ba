package io.lake.ingest;

import io.lake.flink.internal.options.ColumnOptions;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.sink.BadRowMode;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.ingest.input.Identity;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.TextFormats;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the user asks of {@code ingest}. Column names are as the user spelled them.
 *
 * @param key empty to take the existing table's
 * @param partitions null to take the existing table's, or else to have none
 * @param ignored input columns to leave out
 * @param optional table columns that the input may lack, and which are then null
 * @param partial whether other columns that a record lacks keep their stored values
 * @param options the sink's options
 * @param isBeforeTransform whether the rows are for the query and not yet for the table
 */
public record IngestRequest(
    SourceRequest source,
    @Nullable String transform,
    TableLocation table,
    List<String> key,
    @Nullable String ordering,
    @Nullable List<String> partitions,
    @Nullable String deleteField,
    @Nullable String schema,
    List<String> ignored,
    List<String> optional,
    boolean partial,
    boolean addColumns,
    @Nullable String encoding,
    TextFormats formats,
    Map<String, String> options,
    boolean isBeforeTransform)
    implements Serializable {
  IngestRequest withLayout(
      List<String> newKey, @Nullable List<String> newPartitions, Map<String, String> newOptions) {
    return new IngestRequest(
        source,
        transform,
        table,
        newKey,
        ordering,
        newPartitions,
        deleteField,
        schema,
        ignored,
        optional,
        partial,
        addColumns,
        encoding,
        formats,
        newOptions,
        false);
  }

  /** The part that says how records become a transform's rows, which have no key. */
  IngestRequest beforeTransform(boolean marksDeletes) {
    String columns =
        schema != null && marksDeletes ? schema + ", " + Records.DELETED + " BOOLEAN" : schema;
    return new IngestRequest(
        source, transform, table, List.of(), null, null, null, columns, ignored, optional, false,
        false, encoding, formats, options, true);
  }

  /** The part that says how a transform's result becomes the table's rows. */
  IngestRequest afterTransform() {
    return new IngestRequest(
        source,
        transform,
        table,
        key,
        ordering,
        partitions,
        deleteField,
        null,
        List.of(),
        schema == null ? optional : List.of(),
        partial,
        addColumns,
        encoding,
        formats,
        options,
        false);
  }

  Identity identity(@Nullable TableDefinition existing) {
    if (existing != null) {
      boolean scoped = existing.indexScope() == TableDefinition.IndexScope.PARTITION;
      return new Identity(key, scoped ? existing.partitionFields() : List.of());
    }
    boolean scoped = "partition".equalsIgnoreCase(options.get(LakeOptions.INDEX_SCOPE.key()));
    return new Identity(key, scoped && partitions != null ? partitions : List.of());
  }

  /** A query is compiled into the job with its types, and a run that ends is one commit anyway. */
  boolean growsAsItRuns() {
    return source.isContinuous() && transform == null && schema == null;
  }

  boolean hasOptionFor(String column) {
    return column.equals(options.get(LakeOptions.DELETE_FIELD.key()))
        || options.keySet().stream().anyMatch(name -> name.startsWith("column." + column + "."));
  }

  boolean setsBadRowsAside() {
    return OptionParser.parse(options, LakeOptions.WRITE).get(SinkTuning.BAD_ROWS)
        == BadRowMode.SET_ASIDE;
  }

  /** Whether each row counts towards its key's result, so that none may be read twice. */
  boolean accumulates() {
    return table
        .read(Tables::schemaOf)
        .map(ColumnRule::accumulates)
        .orElseGet(() -> ColumnOptions.accumulate(options));
  }
}
