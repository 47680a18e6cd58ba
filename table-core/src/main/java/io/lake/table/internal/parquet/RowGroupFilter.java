package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * Skips row groups and pages by the statistics of a top-level column. A row group is kept if the
 * column is nested or missing.
 *
 * @param type the Avro type to present the bounds in
 */
public record RowGroupFilter(String column, Schema type, Predicate<Bounds> mightMatch) {

  /**
   * What is known of a column in a row group or page. The bounds are Avro data of the filter's
   * type, with no union branch, and null if unknown. They enclose the values other than NaN, and
   * need not be values themselves. Text and bytes are ordered as unsigned bytes.
   */
  public record Bounds(
      long rows, OptionalLong nulls, byte @Nullable [] min, byte @Nullable [] max) {}

  boolean keeps(Footer footer, int rowGroup) {
    SchemaNode node = nodeIn(footer);
    if (node == null) {
      return true;
    }
    Statistics statistics =
        Objects.requireNonNullElseGet(
            footer.chunk(rowGroup, node).getStatistics(), Statistics::new);
    return mightMatch(footer, node, footer.rows(rowGroup), statistics);
  }

  /** Marks the rows of the pages that cannot match, if Lake gave the column a page index. */
  void rejectPages(Footer footer, int rowGroup, BitSet rejected) throws IOException {
    SchemaNode node = nodeIn(footer);
    ColumnIndex index = node == null ? null : footer.pageIndex().bounds(rowGroup, node);
    if (node == null || index == null) {
      return;
    }
    List<PageLocation> pages = footer.pageIndex().pages(rowGroup, node);
    for (int page = 0; page < pages.size(); page++) {
      long first = pages.get(page).getFirst_row_index();
      long end =
          page + 1 < pages.size()
              ? pages.get(page + 1).getFirst_row_index()
              : footer.rows(rowGroup);
      Statistics statistics =
          new Statistics()
              .setNull_count(index.getNull_counts().get(page))
              .setMin_value(index.getMin_values().get(page))
              .setMax_value(index.getMax_values().get(page));
      if (!mightMatch(footer, node, end - first, statistics)) {
        rejected.set(Math.toIntExact(first), Math.toIntExact(end));
      }
    }
  }

  private @Nullable SchemaNode nodeIn(Footer footer) {
    return footer
        .root()
        .child(column)
        .filter(node -> node.isLeaf() && !node.isRepeated())
        .orElse(null);
  }

  private boolean mightMatch(Footer footer, SchemaNode node, long rows, Statistics statistics) {
    Converter converter = Converter.of(node, Schemas.valueType(type), footer.calendar());
    boolean bounded =
        footer.isOrdered(node)
            && isUsable(node, statistics.getMin_value())
            && isUsable(node, statistics.getMax_value());
    return mightMatch.test(
        new Bounds(
            rows,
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
