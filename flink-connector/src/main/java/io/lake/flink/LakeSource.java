package io.lake.flink;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.source.ScanFilter;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table in parallel and exactly once: as it is when the job starts or, by its options, as
 * it was, its changes, or a stream of them. A delete is a row of kind {@code DELETE} with only its
 * key set.
 *
 * <pre>{@code
 * Source<RowData, ?, ?> source = LakeSource.forPath("/data/orders").columns("id", "dt").build();
 * DataStream<RowData> orders = env.fromSource(source, WatermarkStrategy.noWatermarks(), "orders");
 * }</pre>
 */
public final class LakeSource {
  private final TableLocation location;
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, List<?>> partitions = new HashMap<>();
  private @Nullable List<String> columns;
  private @Nullable List<List<?>> keys;

  private LakeSource(TableLocation location) {
    this.location = location;
  }

  /** For the table in this directory, a local path or a URI. */
  public static LakeSource forPath(String path) {
    return new LakeSource(TableLocation.of(path));
  }

  /** Reads only these columns, in this order. */
  public LakeSource columns(String... names) {
    if (Stream.of(names).distinct().count() < names.length) {
      throw new LakeException(
          "The columns "
              + Text.quote(String.join(", ", names))
              + " repeat a name. List each once.");
    }
    columns = List.of(names);
    return this;
  }

  /**
   * Reads only the partitions that have one of these values in a partition column. Call it once for
   * each column to narrow down. Values are typed as in {@link io.lake.table.Row}.
   */
  public LakeSource partitions(String column, Collection<?> values) {
    partitions.put(column, new ArrayList<>(values));
    return this;
  }

  /** Reads only the rows with these keys, each a list of values in the order of the key columns. */
  public LakeSource keys(Collection<? extends List<?>> keys) {
    this.keys = List.copyOf(keys);
    return this;
  }

  /** Sets a read option, spelled as in SQL. */
  public LakeSource option(String key, String value) {
    OptionParser.parse(Map.of(key, value), LakeOptions.READ);
    options.put(key, value);
    return this;
  }

  /** The type of the rows that the source gives, from the table's current schema. */
  public RowType rowType() {
    return settings().producedType();
  }

  /** Refuses a path that holds no table, and a column that the table lacks. */
  public Source<RowData, ?, ?> build() {
    return settings().toSource();
  }

  private ScanSettings settings() {
    ScanSettings all =
        ScanSettings.of(location.with(options), OptionParser.parse(options, LakeOptions.READ));
    all = all.withFilter(ScanFilter.exactly(all, partitions, keys));
    return columns == null
        ? all
        : all.withType(AvroSchemas.toRowType(Schemas.project(all.table().schema(), columns)));
  }
}
