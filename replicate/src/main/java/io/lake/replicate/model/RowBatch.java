package io.lake.replicate.model;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;

/**
 * Changes to one table, on their way from the source to its task. A cell is a value's text in
 * UTF-8, or null.
 */
public final class RowBatch {
  /** Stands for a large value that an update has not changed, and the log has left out. */
  @SuppressWarnings("MutablePublicArray") // It is empty, and known by its identity.
  public static final byte[] UNSENT = new byte[0];

  private static final int NULL_MARK = -1;
  private static final int UNSENT_MARK = -2;

  /** Takes the changes of a batch. */
  public interface Visitor {
    void accept(boolean delete, byte[][] cells) throws Exception;
  }

  private final DatumOutput out = new DatumOutput(256);

  /** Adds the cells at some positions of a row, and returns the bytes that they take. */
  public int add(boolean delete, byte[][] cells, int[] positions) {
    int before = out.size();
    out.writeByte(delete ? 1 : 0);
    for (int position : positions) {
      byte[] cell = cells[position];
      if (cell == null || cell == UNSENT) {
        out.writeLong(cell == null ? NULL_MARK : UNSENT_MARK);
      } else {
        out.writeLong(cell.length);
        out.writeRaw(cell, 0, cell.length);
      }
    }
    return out.size() - before;
  }

  public int size() {
    return out.size();
  }

  public void clear() {
    out.clear();
  }

  public byte[] toBytes() {
    return out.toByteArray();
  }

  public static void read(byte[] batch, int width, Visitor visitor) throws Exception {
    byte[][] cells = new byte[width][];
    for (DatumInput in = new DatumInput().reset(batch, 0, batch.length); in.remaining() > 0; ) {
      boolean delete = in.readByte() != 0;
      for (int i = 0; i < width; i++) {
        int length = in.readInt();
        if (length < 0) {
          cells[i] = length == NULL_MARK ? null : UNSENT;
        } else {
          cells[i] = Arrays.copyOfRange(batch, in.position(), in.position() + length);
          in.skip(length);
        }
      }
      visitor.accept(delete, cells);
    }
  }
}
