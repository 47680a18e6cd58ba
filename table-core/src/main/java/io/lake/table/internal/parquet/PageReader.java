package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.zip.CRC32;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Walks the pages of a column chunk. */
final class PageReader {
  final RunDecoder repetitions = new RunDecoder();
  final RunDecoder definitions = new RunDecoder();

  /** The current page's values, uncompressed. */
  final DatumInput values = new DatumInput();

  private final SchemaNode column;
  private final DatumOutput pageBuffer = new DatumOutput(0);
  private final DatumInput chunk = new DatumInput();
  private final DatumInput stored = new DatumInput();
  private CompressionCodec codec = CompressionCodec.UNCOMPRESSED;
  private long entriesLeft;

  /** {@code entries} counts nulls too. */
  record Page(boolean dictionary, int entries, Encoding encoding) {}

  PageReader(SchemaNode column) {
    this.column = column;
  }

  void open(ColumnMetaData meta, Bytes content) {
    chunk.reset(content);
    codec = meta.getCodec();
    entriesLeft = meta.getNum_values();
  }

  /**
   * The next dictionary, or page that has entries; null after the last.
   *
   * @param unwanted a page with no more entries than this is not opened
   */
  @Nullable Page next(long unwanted) {
    while (entriesLeft > 0) {
      PageHeader header =
          Thrift.read(chunk, new PageHeader(), "a page header of column " + column.label());
      int size = header.getCompressed_page_size();
      stored.reset(chunk.array(), chunk.skip(size), size);
      checkCrc(header);
      Page page;
      if (header.getType() == PageType.DICTIONARY_PAGE && header.isSetDictionary_page_header()) {
        expand(codec, header.getUncompressed_page_size());
        DictionaryPageHeader dictionary = header.getDictionary_page_header();
        return new Page(true, dictionary.getNum_values(), dictionary.getEncoding());
      } else if (header.getType() == PageType.DATA_PAGE && header.isSetData_page_header()) {
        DataPageHeader data = header.getData_page_header();
        page = new Page(false, data.getNum_values(), data.getEncoding());
        if (page.entries > unwanted) {
          openVersion1(data, header.getUncompressed_page_size());
        }
      } else if (header.getType() == PageType.DATA_PAGE_V2 && header.isSetData_page_header_v2()) {
        DataPageHeaderV2 data = header.getData_page_header_v2();
        page = new Page(false, data.getNum_values(), data.getEncoding());
        if (page.entries > unwanted) {
          openVersion2(data, header.getUncompressed_page_size());
        }
      } else {
        throw column.unsupported("has an unsupported or incomplete " + header.getType());
      }
      if (page.entries < 0 || page.entries > entriesLeft) {
        throw new MalformedDataException(
            "a page of column " + column.label() + " has more values than its chunk");
      }
      entriesLeft -= page.entries;
      if (page.entries > 0) {
        return page;
      }
    }
    return null;
  }

  private void checkCrc(PageHeader header) {
    if (header.isSetCrc()) {
      CRC32 crc = new CRC32();
      crc.update(stored.array(), stored.position(), stored.remaining());
      if ((int) crc.getValue() != header.getCrc()) {
        throw new MalformedDataException(
            "a page of column " + column.label() + " does not match its checksum");
      }
    }
  }

  private void openVersion1(DataPageHeader header, int size) {
    expand(codec, size);
    openLevels(repetitions, column.repetition(), header.getRepetition_level_encoding());
    openLevels(definitions, column.definition(), header.getDefinition_level_encoding());
  }

  private void openLevels(RunDecoder levels, int greatest, Encoding encoding) {
    if (greatest > 0) {
      if (encoding != Encoding.RLE) {
        throw column.unsupported("has levels in the unsupported encoding " + encoding);
      }
      levels.reset(values, values.readFixedInt(), Binary.bitWidth(greatest));
    }
  }

  private void openVersion2(DataPageHeaderV2 header, int size) {
    int repetitionBytes = header.getRepetition_levels_byte_length();
    int definitionBytes = header.getDefinition_levels_byte_length();
    repetitions.reset(stored, repetitionBytes, Binary.bitWidth(column.repetition()));
    definitions.reset(stored, definitionBytes, Binary.bitWidth(column.definition()));
    expand(
        header.isIs_compressed() ? codec : CompressionCodec.UNCOMPRESSED,
        size - repetitionBytes - definitionBytes);
  }

  private void expand(CompressionCodec compression, int size) {
    Bytes view = new Bytes().set(stored.array(), stored.position(), stored.remaining());
    values.reset(Codecs.decompress(compression, view, size, pageBuffer));
  }
}
