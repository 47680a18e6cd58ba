package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.IOException;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** A cursor over one column's entries, each with its levels and perhaps a value. */
final class ColumnReader {
  private static final int END = -1;

  private final SchemaNode column;
  private final Converter converter;
  private final int greatestDefinition;
  private final boolean repeated;
  private final int width;
  private final PageReader pages;
  private final RunDecoder ids = new RunDecoder();

  /** The dictionary's values, already in Avro's encoding. */
  private final DatumOutput dictionary = new DatumOutput(0);

  private final DatumOutput decoded = new DatumOutput(16);
  private final DatumOutput skipped = new DatumOutput(16);
  private final DatumInput decodedInput = new DatumInput();
  private int[] dictionaryOffsets = {0};
  private @Nullable ValueDecoder decoder;
  private Encoding encoding = Encoding.PLAIN;
  private boolean plain;
  private boolean readingIds;
  private int leftInPage;
  private int definition = END;
  private int repetition;

  ColumnReader(SchemaNode column, Converter converter) {
    this.column = column;
    this.converter = converter;
    this.greatestDefinition = column.definition();
    this.repeated = column.repetition() > 0;
    this.width = column.width();
    this.pages = new PageReader(column);
  }

  /** Moves to the first entry of a row group. */
  void open(Footer footer, int rowGroup) throws IOException {
    pages.open(footer, rowGroup);
    dictionaryOffsets = new int[1];
    leftInPage = 0;
    advance();
  }

  int definition() {
    return definition;
  }

  int repetition() {
    return repetition;
  }

  /** Appends the current entry's value and moves on. */
  void read(DatumOutput avro) {
    if (definition != greatestDefinition) {
      throw outOfStep();
    }
    if (plain) {
      converter.convert(pages.values, avro);
    } else if (readingIds) {
      readFromDictionary(avro);
    } else {
      readEncoded(avro);
    }
    advance();
  }

  /** Replaces the batch's content with the next entries of a column that is not nested. */
  void read(ColumnBatch batch, int rows) {
    int[] entries = batch.entries;
    DatumOutput avro = batch.values;
    avro.clear();
    for (int i = 0; i < rows; i++) {
      if (definition != greatestDefinition) {
        skipNull(greatestDefinition);
        entries[i] = ColumnBatch.NULL;
        continue;
      }
      if (readingIds) {
        entries[i] = nextId();
      } else {
        entries[i] = ColumnBatch.INLINE;
        if (plain) {
          converter.convert(pages.values, avro);
        } else {
          readEncoded(avro);
        }
      }
      advance();
    }
    batch.setDictionary(dictionary.array(), dictionaryOffsets);
  }

  /** Moves past an entry that is null at a level beneath {@code presence}. */
  void skipNull(int presence) {
    if (definition < 0 || definition >= presence) {
      throw outOfStep();
    }
    advance();
  }

  /** Moves past the entries of one value at a repetition level. Values cannot be read after it. */
  void skipValue(int level) {
    do {
      if (definition == END) {
        throw outOfStep();
      }
      advance();
    } while (repetition > level);
  }

  /** Moves past the entries of one row, at less cost than reading them. */
  void skipRow() {
    do {
      if (definition == END) {
        throw outOfStep();
      }
      if (definition == greatestDefinition) {
        if (plain) {
          pages.values.skip(width > 0 ? width : pages.values.readFixedInt());
        } else if (readingIds) {
          ids.next();
        } else {
          skipped.clear();
          readEncoded(skipped);
        }
      }
      advance();
    } while (repetition > 0);
  }

  void checkExhausted() {
    if (definition != END) {
      throw outOfStep();
    }
  }

  private int nextId() {
    int id = ids.next();
    if (id < 0 || id >= dictionaryOffsets.length - 1) {
      throw new MalformedDataException(
          "column " + column.label() + " has a value that its dictionary lacks");
    }
    return id;
  }

  private void readFromDictionary(DatumOutput avro) {
    int id = nextId();
    int[] offsets = dictionaryOffsets;
    avro.writeRaw(dictionary.array(), offsets[id], offsets[id + 1] - offsets[id]);
  }

  /** Decoders start at the first value, since a page of nulls may lack even their header. */
  private void readEncoded(DatumOutput avro) {
    DatumInput values = pages.values;
    if (encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY) {
      int bitWidth = values.readByte();
      ids.reset(values, values.remaining(), bitWidth);
      readingIds = true;
      readFromDictionary(avro);
      return;
    }
    if (decoder == null) {
      decoder = ValueDecoder.of(encoding, column, values);
    }
    decoded.clear();
    decoder.next(decoded);
    converter.convert(decodedInput.reset(decoded.array(), 0, decoded.size()), avro);
  }

  private void advance() {
    if (leftInPage == 0 && !nextPage()) {
      definition = END;
      repetition = 0;
      return;
    }
    leftInPage--;
    definition = greatestDefinition == 0 ? 0 : pages.definitions.next();
    if (repeated) {
      repetition = pages.repetitions.next();
    }
  }

  private boolean nextPage() {
    PageReader.Page page = pages.next();
    for (; page != null && page.dictionary(); page = pages.next()) {
      loadDictionary(page);
    }
    if (page == null) {
      return false;
    }
    leftInPage = page.entries();
    encoding = page.encoding();
    plain = encoding == Encoding.PLAIN && column.element().getType() != Type.BOOLEAN;
    readingIds = false;
    decoder = null;
    return true;
  }

  private void loadDictionary(PageReader.Page page) {
    if ((page.encoding() != Encoding.PLAIN && page.encoding() != Encoding.PLAIN_DICTIONARY)
        || column.element().getType() == Type.BOOLEAN) {
      throw column.unsupported("has an unsupported kind of dictionary");
    }
    if (dictionaryOffsets.length > 1) {
      throw new MalformedDataException(
          "a chunk of column " + column.label() + " has two dictionaries");
    }
    int smallest = column.width() > 0 ? column.width() : Integer.BYTES;
    if (page.entries() < 0 || page.entries() > pages.values.remaining() / smallest) {
      throw new MalformedDataException(
          "the dictionary of column " + column.label() + " is cut short");
    }
    dictionary.clear();
    dictionaryOffsets = new int[page.entries() + 1];
    for (int i = 1; i <= page.entries(); i++) {
      converter.convert(pages.values, dictionary);
      Limits.checkBytes("dictionary", dictionary.size());
      dictionaryOffsets[i] = dictionary.size();
    }
  }

  private MalformedDataException outOfStep() {
    return new MalformedDataException(
        "the values of column " + column.label() + " do not line up with the rows");
  }
}
