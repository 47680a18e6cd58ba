package io.lake.table.internal.parquet;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;
import shaded.parquet.org.apache.thrift.TBase;

/**
 * The page index of a file that Lake wrote: where each page lies, and the bounds of the pages of
 * key columns. It stands just before the footer, and is fetched when it is first needed.
 *
 * <p>Other writers' indexes are not used. They have no checksum, and a split that a checkpoint
 * holds must keep yielding the same rows.
 */
final class PageIndex {
  /** Version 1 is {@code 1:}, the index's length, a colon and its CRC-32C, both in hex. */
  static final String KEY = "lake.page.index";

  private static final Pattern VERSION_1 = Pattern.compile("1:(\\p{XDigit}{1,7}):(\\p{XDigit}{8})");

  private final InputFile file;
  private final List<RowGroup> rowGroups;
  private final long end;
  private final @Nullable MatchResult description;
  private byte @Nullable [] content;

  /** The description is the footer's value for {@link #KEY}. One of a later version is ignored. */
  PageIndex(InputFile file, List<RowGroup> rowGroups, long end, @Nullable String description) {
    this.file = file;
    this.rowGroups = rowGroups;
    this.end = end;
    Matcher parts = VERSION_1.matcher(Objects.requireNonNullElse(description, ""));
    this.description = parts.matches() ? parts : null;
  }

  static String describe(Bytes index) {
    return "1:%x:%08x".formatted(index.length(), index.crc32c());
  }

  boolean exists() {
    return description != null;
  }

  /** Null if the column's pages have no bounds. */
  @Nullable ColumnIndex bounds(int rowGroup, SchemaNode column) throws IOException {
    ColumnChunk chunk = rowGroups.get(rowGroup).getColumns().get(column.column());
    return exists() && chunk.isSetColumn_index_offset()
        ? parse(chunk.getColumn_index_offset(), new ColumnIndex())
        : null;
  }

  /** None if the chunk is not in the index. */
  List<PageLocation> pages(int rowGroup, SchemaNode column) throws IOException {
    ColumnChunk chunk = rowGroups.get(rowGroup).getColumns().get(column.column());
    return chunk.isSetOffset_index_offset()
        ? parse(chunk.getOffset_index_offset(), new OffsetIndex()).getPage_locations()
        : List.of();
  }

  /** The index's bytes, checked against their checksum. */
  byte[] load() throws IOException {
    if (content == null) {
      int length = HexFormat.fromHexDigits(requireNonNull(description).group(1));
      if (length > end) {
        throw new MalformedDataException("its page index is longer than the file");
      }
      byte[] read = new byte[length];
      file.readFully(end - length, read, 0, length);
      if (Bytes.of(read).crc32c() != HexFormat.fromHexDigits(description.group(2))) {
        throw new MalformedDataException("its page index does not match its checksum");
      }
      content = read;
    }
    return content;
  }

  private <T extends TBase<?, ?>> T parse(long position, T structure) throws IOException {
    byte[] index = load();
    if (position < end - index.length || position > end) {
      throw new MalformedDataException("a column's page index lies outside the file's");
    }
    int length = (int) (end - position);
    return Thrift.read(
        new DatumInput().reset(index, index.length - length, length), structure, "its page index");
  }
}
