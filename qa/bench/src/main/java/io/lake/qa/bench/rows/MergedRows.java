package io.lake.qa.bench.rows;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** What a table must hold whose rows are merged, and not replaced. */
public final class MergedRows {
  /** The columns of the two streams of {@link Shape#PARTIAL}, beside the key. */
  public static final List<List<String>> STREAMS =
      List.of(
          List.of("version", "sender", "parcels", "fee", "booked"),
          List.of("stage", "town", "trace", "remark"));

  /** In SQL, the number of the stream that sends a row. */
  public static final String STREAM_OF_ROW = "MOD(version / 2, 2)";

  /** The columns of {@link Shape#SUM} that are summed. */
  public static final List<String> SUMS = List.of("parcels", "fee");

  private MergedRows() {}

  static Digest digestOf(Workload workload) {
    Rows generator = new Rows(workload);
    RowType type = generator.type();
    int parcels = type.getFieldIndex("parcels");
    int fee = type.getFieldIndex("fee");
    @Nullable GenericRowData[] table = new GenericRowData[Math.toIntExact(workload.keys())];
    for (long n = 0; n < workload.rows(); n++) {
      GenericRowData row = (GenericRowData) generator.get(n);
      GenericRowData stored = table[(int) workload.keyOf(n)];
      if (workload.shape() == Shape.PARTIAL) {
        int other = 1 - (int) (row.getLong(type.getFieldIndex("version")) / 2 % 2);
        STREAMS.get(other).stream()
            .mapToInt(type::getFieldIndex)
            .forEach(at -> row.setField(at, stored == null ? null : stored.getField(at)));
      } else if (stored != null) {
        row.setField(parcels, stored.getInt(parcels) + row.getInt(parcels));
        row.setField(
            fee,
            DecimalData.fromUnscaledLong(
                stored.getDecimal(fee, 12, 2).toUnscaledLong()
                    + row.getDecimal(fee, 12, 2).toUnscaledLong(),
                12,
                2));
      }
      table[(int) workload.keyOf(n)] = row;
    }
    Digest.Builder digest = new Digest.Builder(type);
    Stream.of(table).filter(Objects::nonNull).forEach(digest::add);
    return digest.build();
  }
}
