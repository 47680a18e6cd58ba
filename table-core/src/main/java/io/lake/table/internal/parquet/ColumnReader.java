package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over one column's entries in a row group, each with its levels and perhaps a value. It
 * locates a window of entries at a time, and passes over unwanted pages without expanding them.
 */
final class ColumnReader {
  private static final int END = -1;
  private static final int WINDOW = Picks.MOST_ROWS;

  /** Bounds a window of values that share prefixes, any of which may be as long as their page. */
  private static final int MOST_DECODED_BYTES = 64 << 20;

  private final SchemaNode column;
  private final int greatestDefinition;
  private final boolean repeated;
  private final int width;
  private final PageReader pages;
  private final RunDecoder idDecoder = new RunDecoder();
  private final DatumOutput decoded = new DatumOutput(0);
  private final DatumInput value = new DatumInput();
  private Dictionary dictionary = Dictionary.NONE;

  // The open page.
  private Encoding encoding = Encoding.PLAIN;
  private @Nullable ValueDecoder decoder;
  private boolean readingIds;
  private int leftInPage;
  private int windowLimit;

  /**
   * For each entry of the window, its dictionary id or where its plain value starts in {@link
   * #data}. A null has the complement of its definition level.
   */
  private final int[] entries = new int[WINDOW];

  private final int[] repetitions;

  /** What {@link #gather} found, by position among the picks. */
  private final int[] picked = new int[WINDOW];

  private int[] levels = new int[0];
  private byte[] data = new byte[0];
  private long windowStart;
  private int size;
  private int at;

  /** Counted only in a repeated column, since in any other each entry is a row. */
  private long rowsPassed;

  ColumnReader(SchemaNode column) {
    this.column = column;
    this.greatestDefinition = column.definition();
    this.repeated = column.repetition() > 0;
    this.repetitions = new int[repeated ? WINDOW : 0];
    this.width = column.width();
    this.pages = new PageReader(column);
  }

  SchemaNode column() {
    return column;
  }

  /** Moves to the first entry of a column chunk. */
  void open(ColumnMetaData meta, Bytes chunk) {
    pages.open(meta, chunk);
    dictionary = Dictionary.NONE;
    leftInPage = 0;
    windowStart = 0;
    size = 0;
    at = 0;
    rowsPassed = 0;
  }

  /** Moves forward to the first entry of a row. */
  void moveTo(long row) {
    if (repeated) {
      while (rowsPassed < row) {
        skipValue(0);
      }
      return;
    }
    while (row >= windowStart + size) {
      if (!nextWindow(row - windowStart - size)) {
        throw outOfStep();
      }
    }
    at = (int) (row - windowStart);
  }

  int definition() {
    return !hasEntry() ? END : entries[at] >= 0 ? greatestDefinition : ~entries[at];
  }

  int repetition() {
    return repeated && hasEntry() ? repetitions[at] : 0;
  }

  /** The bytes of the longest value in the chunk's dictionary. */
  int longestInDictionary() {
    return hasEntry() ? dictionary.longest() : 0;
  }

  /** Appends the current entry's value and moves on. */
  void read(Converter converter, DatumOutput avro) {
    if (definition() != greatestDefinition) {
      throw outOfStep();
    }
    convert(startOf(entries[at]), converter, avro);
    advance();
  }

  /** Replaces the batch's content with some rows of a column that is not nested. */
  void read(Picks picks, Converter converter, ColumnBatch batch) {
    DatumOutput avro = batch.values;
    avro.clear();
    for (int from = 0, to; from < picks.count; from = to) {
      to = gather(picks, from, picks.count);
      for (int i = from; i < to; i++) {
        int entry = picked[i];
        if (entry >= 0 && !readingIds) {
          convert(entry, converter, avro);
          batch.entries[i] = ColumnBatch.INLINE;
        } else {
          batch.entries[i] = entry >= 0 ? entry : ColumnBatch.NULL;
        }
      }
    }
    batch.setDictionary(dictionary, converter);
  }

  /** Appends the entries of a range of the picked rows to a column of the same type. */
  void copy(Picks picks, int start, int end, PlainColumn target) {
    for (int from = start, to; from < end; from = to) {
      if (repeated) {
        copyRow(picks.first + picks.rows[from], target);
        to = from + 1;
      } else {
        to = gather(picks, from, end);
        for (int i = from; readingIds && i < to; i++) {
          picked[i] = startOf(picked[i]);
        }
        target.addAll(data, picked, from, to);
      }
    }
  }

  /**
   * Replaces the target's content with consecutive rows of strings, and notes where each starts.
   */
  void copyText(long first, int rows, DatumOutput target, int[] starts) {
    target.clear();
    for (int row = 0; row < rows; ) {
      moveTo(first + row);
      for (; row < rows && at < size; row++) {
        int start = startOf(entries[at++]);
        starts[row] = start < 0 ? start : target.size();
        if (start >= 0) {
          target.writeRaw(data, start, Integer.BYTES + Binary.intAt(data, start));
        }
      }
    }
  }

  /** Moves past an entry that is null at a level beneath {@code presence}. */
  void skipNull(int presence) {
    if (definition() < 0 || definition() >= presence) {
      throw outOfStep();
    }
    advance();
  }

  /** Moves past the entries of one value at a repetition level. */
  void skipValue(int level) {
    do {
      if (!hasEntry()) {
        throw outOfStep();
      }
      advance();
    } while (repetition() > level);
  }

  void checkExhausted() {
    if (hasEntry()) {
      throw outOfStep();
    }
  }

  private void copyRow(long row, PlainColumn target) {
    moveTo(row);
    do {
      if (!hasEntry()) {
        throw outOfStep();
      }
      target.add(data, startOf(entries[at]), repetitions[at]);
      advance();
    } while (repetition() > 0);
  }

  /**
   * Puts the entries of picked rows in {@link #picked}, as far as one window holds them, and
   * returns the index of the next pick.
   */
  private int gather(Picks picks, int from, int end) {
    int[] rows = picks.rows;
    moveTo(picks.first + rows[from]);
    int shift = at - rows[from];
    int to = from;
    for (; to < end && rows[to] + shift < size; to++) {
      picked[to] = entries[rows[to] + shift];
    }
    at = rows[to - 1] + shift + 1;
    return to;
  }

  private int startOf(int entry) {
    return readingIds && entry >= 0 ? dictionary.starts[entry] : entry;
  }

  private void convert(int start, Converter converter, DatumOutput avro) {
    converter.convert(value.reset(data, start, data.length - start), avro);
  }

  private void advance() {
    if (repeated && repetitions[at] == 0) {
      rowsPassed++;
    }
    at++;
  }

  private boolean hasEntry() {
    return at < size || nextWindow(0);
  }

  /** Moves to the next entries, beyond any whole pages among the unwanted ones that come first. */
  private boolean nextWindow(long unwanted) {
    windowStart += size;
    size = 0;
    at = 0;
    if (leftInPage == 0 && !nextPage(unwanted)) {
      return false;
    }
    size = Math.min(leftInPage, windowLimit);
    leftInPage -= size;
    if (repeated) {
      pages.repetitions.read(repetitions, size);
      requireBelow(repetitions, size, column.repetition() + 1, "a level that its type lacks");
    }
    if (greatestDefinition == 0 || pages.definitions.skipRun(greatestDefinition, size)) {
      locateValues(size);
    } else {
      locateValuesAmongNulls();
    }
    return true;
  }

  private void locateValuesAmongNulls() {
    levels = levels.length > 0 ? levels : new int[WINDOW];
    pages.definitions.read(levels, size);
    requireBelow(levels, size, greatestDefinition + 1, "a level that its type lacks");
    int values = 0;
    for (int i = 0; i < size; i++) {
      values += levels[i] == greatestDefinition ? 1 : 0;
    }
    // A page of nulls may lack even the header of its encoding.
    if (values > 0) {
      locateValues(values);
    }
    for (int i = size - 1; i >= 0; i--) {
      entries[i] = levels[i] == greatestDefinition ? entries[--values] : ~levels[i];
    }
  }

  private void locateValues(int count) {
    if (encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY) {
      readIds(count);
    } else if (encoding == Encoding.PLAIN && column.element().getType() != Type.BOOLEAN) {
      locatePlain(count);
    } else {
      decode(count);
    }
  }

  private void locatePlain(int count) {
    DatumInput page = pages.values;
    data = page.array();
    if (width > 0) {
      int start = page.skip((int) Math.min((long) count * width, Integer.MAX_VALUE));
      for (int i = 0; i < count; i++) {
        entries[i] = start + i * width;
      }
    } else {
      for (int i = 0; i < count; i++) {
        entries[i] = page.position();
        page.skip(page.readFixedInt());
      }
    }
  }

  private void readIds(int count) {
    if (!readingIds) {
      int bitWidth = pages.values.readByte();
      idDecoder.reset(pages.values, pages.values.remaining(), bitWidth);
      readingIds = true;
      data = dictionary.plain;
    }
    idDecoder.read(entries, count);
    requireBelow(entries, count, dictionary.size(), "a value that its dictionary lacks");
  }

  private void decode(int count) {
    if (decoder == null) {
      decoder = ValueDecoder.of(encoding, column, pages.values);
    }
    decoded.clear();
    for (int i = 0; i < count; i++) {
      entries[i] = decoded.size();
      decoder.next(decoded);
    }
    data = decoded.array();
  }

  private void requireBelow(int[] numbers, int count, int limit, String otherwise) {
    int outside = 0;
    for (int i = 0; i < count; i++) {
      outside |= numbers[i] | (limit - 1 - numbers[i]);
    }
    if (outside < 0) {
      throw new MalformedDataException("column " + column.label() + " has " + otherwise);
    }
  }

  private boolean nextPage(long unwanted) {
    long wanted = windowStart + unwanted;
    while (true) {
      PageReader.Page page = pages.next(wanted - windowStart);
      if (page == null) {
        return false;
      } else if (page.dictionary()) {
        loadDictionary(page);
      } else if (page.entries() <= wanted - windowStart) {
        windowStart += page.entries();
      } else {
        leftInPage = page.entries();
        encoding = page.encoding();
        readingIds = false;
        decoder = null;
        windowLimit =
            encoding == Encoding.DELTA_BYTE_ARRAY
                ? Math.min(WINDOW, 1 + MOST_DECODED_BYTES / (1 + pages.values.remaining()))
                : WINDOW;
        return true;
      }
    }
  }

  private void loadDictionary(PageReader.Page page) {
    if (dictionary.size() > 0) {
      throw new MalformedDataException(
          "a chunk of column " + column.label() + " has two dictionaries");
    }
    dictionary = Dictionary.read(column, page, pages.values);
  }

  private MalformedDataException outOfStep() {
    return new MalformedDataException(
        "the values of column " + column.label() + " do not line up with the rows");
  }
}
