package io.lake.flink.internal.types;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumOutput;
import java.nio.ByteOrder;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.data.binary.BinaryStringData;

/** Moves text between Flink and Avro without copies. Uses Flink's internal binary formats. */
final class BinaryText {
  private static final boolean LITTLE_ENDIAN =
      ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN);

  private BinaryText() {}

  static void write(RowData row, int position, ValueLayout layout, DatumOutput out) {
    if (!(LITTLE_ENDIAN && row instanceof BinaryRowData binary)) {
      write(row.getString(position), layout, out);
      return;
    }
    // The field holds an offset and a length or, if its top bit is set, a length and seven bytes.
    long field = binary.getLong(position);
    if (field >= 0) {
      copy(binary.getSegments(), binary.getOffset() + (int) (field >> 32), (int) field, out);
    } else {
      int length = (int) (field >>> 56) & 0x7F;
      out.writeLong(length);
      out.writeFixedLong(field);
      out.truncate(out.size() - Long.BYTES + length);
    }
  }

  static void write(StringData text, ValueLayout layout, DatumOutput out) {
    if (!(text instanceof BinaryStringData binary)) {
      write(text.toString(), layout, out);
    } else if (binary.getBinarySection() == null) {
      write(binary.getJavaObject(), layout, out);
    } else {
      copy(binary.getSegments(), binary.getOffset(), binary.getSizeInBytes(), out);
    }
  }

  /** Wraps an array, which must never change again, for {@link #slice}. */
  static MemorySegment[] wrap(byte[] array) {
    return new MemorySegment[] {MemorySegmentFactory.wrap(array)};
  }

  static StringData slice(MemorySegment[] segments, int offset, int length) {
    return BinaryStringData.fromAddress(segments, offset, length);
  }

  private static void copy(MemorySegment[] segments, int offset, int length, DatumOutput out) {
    out.writeLong(length);
    int target = out.reserve(length);
    if (segments.length == 1) {
      segments[0].get(offset, out.array(), target, length);
    } else {
      BinarySegmentUtils.copyToBytes(segments, offset, out.array(), target, length);
    }
  }

  private static void write(String text, ValueLayout layout, DatumOutput out) {
    int start = out.size();
    int length = text.length();
    out.writeLong(length);
    int target = out.reserve(length);
    byte[] array = out.array();
    int seen = 0;
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      seen |= c;
      array[target + i] = (byte) c;
    }
    if (seen >= 0x80) {
      out.truncate(start);
      writeBeyondAscii(text, layout, out);
    }
  }

  private static void writeBeyondAscii(String text, ValueLayout layout, DatumOutput out) {
    int length = 0;
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
        throw new LakeException(
            "Column "
                + Text.quote(layout.column)
                + " holds half of a surrogate pair at index "
                + i
                + " of "
                + Text.quote(text)
                + ", which UTF-8 cannot store. Repair the text, or store it as BYTES.");
      }
      length += 1 + continuationBytes(c);
      i += Character.charCount(c);
    }
    out.writeLong(length);
    int at = out.reserve(length);
    byte[] array = out.array();
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      int more = continuationBytes(c);
      array[at++] = (byte) (more == 0 ? c : (0xFF80 >> more) | (c >> (6 * more)));
      while (--more >= 0) {
        array[at++] = (byte) (0x80 | ((c >> (6 * more)) & 0x3F));
      }
      i += Character.charCount(c);
    }
  }

  private static int continuationBytes(int codePoint) {
    return codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
  }
}
