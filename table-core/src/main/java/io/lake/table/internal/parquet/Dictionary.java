package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;

/** The dictionary of a column chunk that is being read. */
final class Dictionary {
  static final Dictionary NONE = new Dictionary(new byte[0], new int[1]);

  final byte[] plain;

  /** Where each value starts, and last where they end. */
  final int[] starts;

  private Dictionary(byte[] plain, int[] starts) {
    this.plain = plain;
    this.starts = starts;
  }

  /** Copies the values of a dictionary page. */
  static Dictionary read(SchemaNode column, PageReader.Page page, DatumInput values) {
    if ((page.encoding() != Encoding.PLAIN && page.encoding() != Encoding.PLAIN_DICTIONARY)
        || column.element().getType() == Type.BOOLEAN) {
      throw column.unsupported("has an unsupported kind of dictionary");
    }
    int width = column.width();
    if (page.entries() < 0
        || page.entries() > values.remaining() / (width > 0 ? width : Integer.BYTES)) {
      throw new MalformedDataException(
          "the dictionary of column " + column.label() + " is cut short");
    }
    int first = values.position();
    int[] starts = new int[page.entries() + 1];
    for (int i = 1; i < starts.length; i++) {
      values.skip(width > 0 ? width : values.readFixedInt());
      starts[i] = values.position() - first;
    }
    return new Dictionary(Arrays.copyOfRange(values.array(), first, values.position()), starts);
  }

  int size() {
    return starts.length - 1;
  }

  /** The bytes of the longest value. */
  int longest() {
    return IntStream.range(0, size()).map(id -> starts[id + 1] - starts[id]).max().orElse(0);
  }
}
