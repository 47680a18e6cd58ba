package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * Skips row groups by the statistics of a top-level column. A row group is kept if the column is
 * nested or missing.
 *
 * @param type the Avro type to present the bounds in
 */
public record RowGroupFilter(String column, Schema type, Predicate<Bounds> mightMatch) {

  /**
   * What is known of a column in a row group. The bounds are Avro data of the filter's type, with
   * no union branch, and null if unknown. They enclose the values other than NaN, and need not be
   * values themselves. Text and bytes are ordered as unsigned bytes.
   */
  public record Bounds(
      long rows, OptionalLong nulls, byte @Nullable [] min, byte @Nullable [] max) {}

  boolean keeps(Footer footer, int rowGroup) {
    SchemaNode node = footer.root().child(column).orElse(null);
    if (node == null || !node.isLeaf() || node.isRepeated()) {
      return true;
    }
    Statistics statistics =
        Objects.requireNonNullElseGet(
            footer.chunk(rowGroup, node).getStatistics(), Statistics::new);
    Converter converter = Converter.of(node, Schemas.valueType(type), footer.calendar());
    boolean bounded =
        footer.isOrdered(node)
            && isUsable(node, statistics.getMin_value())
            && isUsable(node, statistics.getMax_value());
    return mightMatch.test(
        new Bounds(
            footer.rows(rowGroup),
            statistics.isSetNull_count()
                ? OptionalLong.of(statistics.getNull_count())
                : OptionalLong.empty(),
            bounded ? convert(node, converter, statistics.getMin_value()) : null,
            bounded ? convert(node, converter, statistics.getMax_value()) : null));
  }

  private static boolean isUsable(SchemaNode node, byte @Nullable [] bound) {
    if (bound == null || (node.width() > 0 && bound.length != node.width())) {
      return false;
    }
    return switch (node.element().getType()) {
      case FLOAT -> !Float.isNaN(Float.intBitsToFloat(Binary.intAt(bound, 0)));
      case DOUBLE -> !Double.isNaN(Double.longBitsToDouble(Binary.longAt(bound, 0)));
      default -> true;
    };
  }

  private static byte[] convert(SchemaNode node, Converter converter, byte[] bound) {
    DatumOutput plain = new DatumOutput();
    if (node.width() == 0) {
      plain.writeFixedInt(bound.length);
    }
    plain.writeRaw(bound);
    DatumOutput avro = new DatumOutput();
    converter.convert(new DatumInput().reset(plain.array(), 0, plain.size()), avro);
    return avro.toByteArray();
  }
}
