package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;

/** The definition or repetition levels of some entries. Entries at the usual level cost nothing. */
final class LevelBuffer {
  private final int bitWidth;
  private final int usual;
  private int[] levels = new int[0];
  private boolean varied;

  LevelBuffer(int greatest, int usual) {
    this.bitWidth = Binary.bitWidth(greatest);
    this.usual = usual;
  }

  void set(int index, int level) {
    if (level != usual) {
      ensure(index + 1);
      levels[index] = level;
      varied = true;
    }
  }

  int get(int index) {
    return index < levels.length ? levels[index] : usual;
  }

  /** The memory that the levels of so many entries take. */
  long memoryBytes(int count) {
    return varied ? (long) count * Integer.BYTES : 0;
  }

  /** Writes the first levels as a version 1 page holds them. */
  void writeTo(DatumOutput page, int count) {
    if (bitWidth == 0) {
      return;
    }
    int lengthAt = page.reserve(Integer.BYTES);
    if (varied) {
      ensure(count);
      RunEncoder.write(levels, count, bitWidth, page);
    } else {
      RunEncoder.writeRepeated(usual, count, bitWidth, page);
    }
    Binary.putInt(page.array(), lengthAt, page.size() - lengthAt - Integer.BYTES);
  }

  /** Starts afresh after so many entries. */
  void clear(int count) {
    if (varied) {
      Arrays.fill(levels, 0, Math.min(count, levels.length), usual);
      varied = false;
    }
  }

  private void ensure(int count) {
    int old = levels.length;
    if (count > old) {
      levels = Arrays.copyOf(levels, Math.max(count, old * 2));
      Arrays.fill(levels, old, levels.length, usual);
    }
  }
}
