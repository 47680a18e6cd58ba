package io.lake.flink.internal.source;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * A priority queue of rows that spills to temporary files, deleting each once it is read. Rows with
 * equal keys keep their order.
 */
final class RowSorter implements Closeable {
  private static final int BYTES_PER_ENTRY = 96;
  private static final int BUFFER_BYTES = 16 << 10;

  /** A row under its sort key. */
  record Item(byte[] key, byte[] row, boolean delete, long sequence) implements Comparable<Item> {
    @Override
    public int compareTo(Item other) {
      int byKey = Arrays.compareUnsigned(key, other.key);
      return byKey != 0 ? byKey : Long.compare(sequence, other.sequence);
    }

    private long bytes() {
      return (long) BYTES_PER_ENTRY + key.length + row.length;
    }
  }

  private final long memoryBytes;
  private final PriorityQueue<Item> held = new PriorityQueue<>();
  private final PriorityQueue<Run> runs =
      new PriorityQueue<>(Comparator.comparing(run -> run.head));
  private long heldBytes;
  private long added;

  RowSorter(long memoryBytes) {
    this.memoryBytes = memoryBytes;
  }

  void add(byte[] key, byte[] row, boolean delete) throws IOException {
    Item item = new Item(key, row, delete, added++);
    held.add(item);
    heldBytes += item.bytes();
    if (heldBytes > memoryBytes) {
      spill();
    }
  }

  @Nullable Item peek() {
    return isNextOnDisk() ? runs.element().head : held.peek();
  }

  Item remove() throws IOException {
    if (!isNextOnDisk()) {
      heldBytes -= held.element().bytes();
      return held.remove();
    }
    Run run = runs.remove();
    Item least = run.head;
    try {
      if (--run.left > 0) {
        run.head = read(run.in);
      }
    } finally {
      if (run.left > 0) {
        runs.add(run);
      } else {
        run.in.close();
      }
    }
    return least;
  }

  @Override
  public void close() throws IOException {
    while (!runs.isEmpty()) {
      runs.remove().in.close();
    }
  }

  private boolean isNextOnDisk() {
    return !runs.isEmpty() && (held.isEmpty() || runs.element().head.compareTo(held.element()) < 0);
  }

  private void spill() throws IOException {
    Item[] items = held.toArray(Item[]::new);
    Arrays.sort(items);
    held.clear();
    heldBytes = 0;
    FileChannel file =
        FileChannel.open(
            Files.createTempFile("lake-sort", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    try {
      DataOutputStream out =
          new DataOutputStream(
              new BufferedOutputStream(Channels.newOutputStream(file), BUFFER_BYTES));
      for (Item item : items) {
        out.writeInt(item.key.length);
        out.write(item.key);
        out.writeInt(item.row.length);
        out.write(item.row);
        out.writeBoolean(item.delete);
        out.writeLong(item.sequence);
      }
      out.flush();
      DataInputStream in =
          new DataInputStream(
              new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER_BYTES));
      runs.add(new Run(in, read(in), items.length));
    } catch (IOException | RuntimeException e) {
      file.close();
      throw e;
    }
  }

  private static Item read(DataInputStream in) throws IOException {
    return new Item(
        in.readNBytes(in.readInt()), in.readNBytes(in.readInt()), in.readBoolean(), in.readLong());
  }

  private static final class Run {
    final DataInputStream in;
    Item head;

    /** The head included. */
    int left;

    Run(DataInputStream in, Item head, int left) {
      this.in = in;
      this.head = head;
      this.left = left;
    }
  }
}
