package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;

/** The definition or repetition levels of a page. Entries at the usual level cost nothing. */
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

  /** Writes the levels as a version 1 page holds them, and starts afresh. */
  void drainTo(DatumOutput page, int count) {
    if (bitWidth == 0) {
      return;
    }
    int lengthAt = page.reserve(Integer.BYTES);
    if (varied) {
      ensure(count);
      RunEncoder.write(levels, count, bitWidth, page);
      Arrays.fill(levels, 0, count, usual);
      varied = false;
    } else {
      RunEncoder.writeRepeated(usual, count, bitWidth, page);
    }
    Binary.putInt(page.array(), lengthAt, page.size() - lengthAt - Integer.BYTES);
  }

  private void ensure(int count) {
    int old = levels.length;
    if (count > old) {
      levels = Arrays.copyOf(levels, Math.max(count, old * 2));
      Arrays.fill(levels, old, levels.length, usual);
    }
  }
}
