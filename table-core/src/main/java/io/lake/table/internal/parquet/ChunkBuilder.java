package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Type;

/** One column's finished pages in the current row group, with their dictionary and statistics. */
final class ChunkBuilder {

  /** Buffers that the columns of a file take turns to use. */
  static final class Scratch {
    final DatumOutput page = new DatumOutput();
    private final DatumOutput compressed = new DatumOutput();
    private int[] ids = new int[0];
  }

  private final SchemaNode column;
  private final int width;
  private final Scratch scratch;
  private final Deque<byte[]> parts = new ArrayDeque<>();
  private final Set<Encoding> encodings = EnumSet.of(Encoding.RLE);
  private final BoundsBuilder bounds;
  private DictionaryBuilder dictionary;
  private boolean tryDictionary;
  private long entries;
  private long nulls;
  private long compressedBytes;
  private long uncompressedBytes;

  ChunkBuilder(SchemaNode column, Scratch scratch) {
    this.column = column;
    this.width = column.width();
    this.scratch = scratch;
    this.bounds = new BoundsBuilder(column.element(), width);
    this.dictionary = new DictionaryBuilder(width);
    this.tryDictionary = column.element().getType() != Type.BOOLEAN;
  }

  long memoryBytes() {
    return compressedBytes + dictionary.memoryBytes();
  }

  /** Completes the page whose levels are in the scratch page. */
  void addPage(int entryCount, DatumOutput plain, int valueCount) {
    if (valueCount > 0 && tryDictionary && encodeIds(plain, valueCount)) {
      int bitWidth = writeIdWidth();
      RunEncoder.write(scratch.ids, valueCount, bitWidth, scratch.page);
      addDataPage(entryCount, valueCount, Encoding.PLAIN_DICTIONARY);
      return;
    }
    bounds.add(plain.array(), valueCount);
    if (column.element().getType() == Type.BOOLEAN) {
      packBooleans(plain.array(), valueCount);
    } else {
      scratch.page.writeRaw(plain.array(), 0, plain.size());
    }
    // Readers expect no dictionary page after a plain one, so nulls alone keep the dictionary.
    if (valueCount == 0 && tryDictionary && dictionary.size() > 0) {
      writeIdWidth();
      addDataPage(entryCount, 0, Encoding.PLAIN_DICTIONARY);
    } else {
      tryDictionary = false;
      addDataPage(entryCount, valueCount, Encoding.PLAIN);
    }
  }

  /** Completes a page that holds the same value throughout. */
  void addConstantPage(int count, DatumOutput plain) {
    if (!encodeIds(plain, 1)) {
      throw new IllegalArgumentException("The constant is too long for " + column.label());
    }
    int bitWidth = writeIdWidth();
    RunEncoder.writeRepeated(scratch.ids[0], count, bitWidth, scratch.page);
    addDataPage(count, count, Encoding.PLAIN_DICTIONARY);
  }

  /** A dictionary is kept if its first page repeats enough values, and until it is full. */
  private boolean encodeIds(DatumOutput plain, int count) {
    if (scratch.ids.length < count) {
      scratch.ids = new int[count];
    }
    boolean first = dictionary.size() == 0;
    if (dictionary.encode(
        plain.array(), count, scratch.ids, first ? count / 2 + 1 : Integer.MAX_VALUE)) {
      return true;
    }
    if (first) {
      dictionary = new DictionaryBuilder(width);
    }
    return false;
  }

  private int writeIdWidth() {
    int bitWidth = Math.max(1, Binary.bitWidth(dictionary.size() - 1));
    scratch.page.writeByte(bitWidth);
    return bitWidth;
  }

  private void packBooleans(byte[] values, int count) {
    for (int from = 0; from < count; from += Byte.SIZE) {
      int bits = 0;
      for (int i = Math.min(count, from + Byte.SIZE) - 1; i >= from; i--) {
        bits = bits << 1 | values[i];
      }
      scratch.page.writeByte(bits);
    }
  }

  private void addDataPage(int entryCount, int valueCount, Encoding encoding) {
    entries += entryCount;
    nulls += entryCount - valueCount;
    encodings.add(encoding);
    PageHeader header =
        new PageHeader()
            .setType(PageType.DATA_PAGE)
            .setData_page_header(
                new DataPageHeader(entryCount, encoding, Encoding.RLE, Encoding.RLE));
    parts.addLast(seal(header, scratch.page));
  }

  private byte[] seal(PageHeader header, DatumOutput content) {
    Limits.checkBytes("page", content.size());
    Codecs.compress(content, scratch.compressed);
    int size = scratch.compressed.size();
    byte[] head =
        Thrift.toBytes(
            header.setUncompressed_page_size(content.size()).setCompressed_page_size(size));
    byte[] page = Arrays.copyOf(head, head.length + size);
    System.arraycopy(scratch.compressed.array(), 0, page, head.length, size);
    compressedBytes += page.length;
    uncompressedBytes += head.length + content.size();
    return page;
  }

  /** Writes the chunk, which starts at {@code position} in the file. */
  ColumnMetaData writeTo(OutputStream out, long position) throws IOException {
    ColumnMetaData meta = new ColumnMetaData().setData_page_offset(position);
    if (dictionary.size() > 0) {
      bounds.add(dictionary.entries().array(), dictionary.size());
      PageHeader header =
          new PageHeader()
              .setType(PageType.DICTIONARY_PAGE)
              .setDictionary_page_header(
                  new DictionaryPageHeader(dictionary.size(), Encoding.PLAIN_DICTIONARY));
      byte[] page = seal(header, dictionary.entries());
      parts.addFirst(page);
      meta.setDictionary_page_offset(position).setData_page_offset(position + page.length);
    }
    for (byte[] part : parts) {
      out.write(part);
    }
    return meta.setType(column.element().getType())
        .setEncodings(List.copyOf(encodings))
        .setPath_in_schema(column.path())
        .setCodec(CompressionCodec.ZSTD)
        .setNum_values(entries)
        .setTotal_uncompressed_size(uncompressedBytes)
        .setTotal_compressed_size(compressedBytes)
        .setStatistics(bounds.toStatistics(nulls));
  }
}
