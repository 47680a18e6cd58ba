package io.lake.table.internal.view;

import io.lake.table.internal.merge.RowLocator;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.RowBatches;
import io.lake.table.internal.parquet.TextReader;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.sync.FileView;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.NoSuchFileException;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds rows of a Parquet file by their keys' hashes, at a cost that follows the keys sought and
 * not the file's size. A large file gets an index file for that. It is a cache, which is made again
 * if it is missing or damaged.
 *
 * <p>An index holds an entry for each row, in <em>buckets</em> by the hash's leading bits: the
 * hash's low half, its check and the row's position. Then come each bucket's end and CRC-32C, the
 * number of leading bits, the format's version, and a CRC-32C of all that follows the entries.
 * Numbers are little-endian.
 */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here wraps a whole array.
final class RowIndex implements RowLocator.Rows {
  private static final Logger LOG = LoggerFactory.getLogger(RowIndex.class);
  private static final int VERSION = 1;
  private static final int ENTRY_BYTES = 16;
  private static final int TAIL_BYTES = 12;
  private static final int ROWS_PER_BUCKET = 128;

  /** A smaller file's keys are as quickly read as its index. */
  private static final int FEWEST_ROWS = 16_384;

  private static final int LARGEST_READ = 8 << 20;

  // Reading past this many unwanted bytes costs about as much as another request.
  private static final int LOCAL_GAP = 8 << 10;
  private static final int REMOTE_GAP = 2 << 20;

  private final Storage storage;
  private final String path;
  private final String staging;
  private final String dataPath;
  private final long memoryBytes;
  private final Threads.IoSupplier<ParquetReader> data;

  RowIndex(
      Storage storage,
      FileView.Settings view,
      String staging,
      String dataPath,
      long memoryBytes,
      Threads.IoSupplier<ParquetReader> data) {
    this.storage = storage;
    this.path = directoryOf(view) + "/" + nameFor(dataPath);
    this.staging = staging;
    this.dataPath = dataPath;
    this.memoryBytes = memoryBytes;
    this.data = data;
  }

  static String directoryOf(FileView.Settings view) {
    return view.directory() + "/indexes";
  }

  /** No two of a table's files ever have the same path. */
  static String nameFor(String dataPath) {
    return DeltaName.digest(dataPath);
  }

  String dataPath() {
    return dataPath;
  }

  /** Makes the index, if the file is to have one. */
  void prepare() throws IOException {
    if (!storage.exists(path)) {
      try (ParquetReader file = data.get()) {
        store(file);
      }
    }
  }

  @Override
  public void visit(BitSet prefixes, RowLocator.Visitor visitor) throws IOException {
    if (!lookUp(prefixes, visitor)) {
      try (ParquetReader file = data.get()) {
        if (!store(file) || !lookUp(prefixes, visitor)) {
          scan(file, visitor);
        }
      }
    }
  }

  /** Returns false if there is no sound index. */
  private boolean lookUp(BitSet prefixes, RowLocator.Visitor visitor) throws IOException {
    try (InputFile index = storage.open(path)) {
      check(index.length() >= TAIL_BYTES);
      int bits = read(index, index.length() - TAIL_BYTES, TAIL_BYTES).getInt();
      check(bits >= 0 && bits <= RowLocator.PREFIX_BITS);
      int length = (Long.BYTES << bits) + TAIL_BYTES;
      ByteBuffer buckets = read(index, index.length() - length, length);
      check(
          buckets.getInt(length - 4) == crc(buckets, 0, length - 4)
              && buckets.getInt(length - 8) == VERSION);
      BitSet wanted = new BitSet();
      prefixes.stream().forEach(prefix -> wanted.set(prefix >>> (RowLocator.PREFIX_BITS - bits)));
      readBuckets(index, buckets, wanted, visitor);
      return true;
    } catch (NoSuchFileException e) {
      return false;
    } catch (MalformedDataException e) {
      LOG.warn("The index {} of table {} is damaged, and is made again.", path, storage.location());
      return false;
    }
  }

  private void readBuckets(
      InputFile index, ByteBuffer buckets, BitSet wanted, RowLocator.Visitor visitor)
      throws IOException {
    int gap = storage instanceof LocalStorage ? LOCAL_GAP : REMOTE_GAP;
    for (int first = wanted.nextSetBit(0), last; first >= 0; first = wanted.nextSetBit(last + 1)) {
      long start = startOf(buckets, first);
      last = first;
      for (int next = wanted.nextSetBit(last + 1);
          next >= 0
              && startOf(buckets, next) - startOf(buckets, last + 1) <= gap
              && startOf(buckets, next + 1) - start <= LARGEST_READ;
          next = wanted.nextSetBit(next + 1)) {
        last = next;
      }
      ByteBuffer entries = read(index, start, Math.toIntExact(startOf(buckets, last + 1) - start));
      for (int bucket = first;
          bucket >= 0 && bucket <= last;
          bucket = wanted.nextSetBit(bucket + 1)) {
        int from = (int) (startOf(buckets, bucket) - start);
        int to = (int) (startOf(buckets, bucket + 1) - start);
        check(buckets.getInt(bucket * Long.BYTES + 4) == crc(entries, from, to));
        for (int at = from; at < to; at += ENTRY_BYTES) {
          visitor.row(entries.getLong(at), entries.getInt(at + 8), entries.getInt(at + 12));
        }
      }
    }
  }

  private static long startOf(ByteBuffer buckets, int bucket) {
    return bucket == 0 ? 0 : (long) buckets.getInt((bucket - 1) * Long.BYTES) * ENTRY_BYTES;
  }

  /** Returns false if the file is too small to have an index. */
  private boolean store(ParquetReader file) throws IOException {
    if (file.rowCount() < FEWEST_ROWS) {
      return false;
    }
    String staged = staging + "/" + UUID.randomUUID();
    try (OutputStream out = storage.create(staged)) {
      write(file, out);
    }
    return storage.move(staged, path);
  }

  /** Reads the keys once for each run of buckets whose entries fit in memory twice. */
  private void write(ParquetReader file, OutputStream out) throws IOException {
    int bits =
        Math.min(
            RowLocator.PREFIX_BITS,
            Long.SIZE - 1 - Long.numberOfLeadingZeros(file.rowCount() / ROWS_PER_BUCKET));
    int count = 1 << bits;
    int atOnce =
        (int)
            Math.max(1, Math.min(count, count * memoryBytes / (2 * ENTRY_BYTES * file.rowCount())));
    ByteBuffer buckets = allocate(count * Long.BYTES + TAIL_BYTES);
    int written = 0;
    for (int first = 0; first < count; first += atOnce) {
      int[] ends = new int[Math.min(atOnce, count - first)];
      ByteBuffer entries = gather(file, bits, first, ends);
      out.write(entries.array());
      for (int i = 0; i < ends.length; i++) {
        buckets
            .putInt(written + ends[i] / ENTRY_BYTES)
            .putInt(crc(entries, i == 0 ? 0 : ends[i - 1], ends[i]));
      }
      written += entries.capacity() / ENTRY_BYTES;
    }
    buckets.putInt(bits).putInt(VERSION).putInt(crc(buckets, 0, buckets.position()));
    out.write(buckets.array());
  }

  /**
   * The entries of some buckets in order. It fills in the offset at which each of those buckets
   * ends.
   */
  private ByteBuffer gather(ParquetReader file, int bits, int first, int[] ends)
      throws IOException {
    long expected = (file.rowCount() * ends.length) >>> bits;
    DatumOutput found = new DatumOutput(Math.toIntExact((expected + expected / 32) * ENTRY_BYTES));
    int[] sizes = new int[ends.length];
    scan(
        file,
        (low, check, position) -> {
          int bucket = (int) (low >>> (Long.SIZE - bits)) - first;
          if (bucket >= 0 && bucket < ends.length) {
            found.writeFixedLong(low);
            found.writeFixedInt(check);
            found.writeFixedInt(position);
            sizes[bucket] += ENTRY_BYTES;
          }
        });
    // Each bucket is empty at first, and ends where it starts.
    for (int bucket = 1; bucket < ends.length; bucket++) {
      ends[bucket] = ends[bucket - 1] + sizes[bucket - 1];
    }
    ByteBuffer entries = allocate(found.size());
    DatumInput in = new DatumInput().reset(found.array(), 0, found.size());
    while (in.remaining() > 0) {
      long low = in.readFixedLong();
      int bucket = (int) (low >>> (Long.SIZE - bits)) - first;
      entries.putLong(ends[bucket], low).putLong(ends[bucket] + Long.BYTES, in.readFixedLong());
      ends[bucket] += ENTRY_BYTES;
    }
    return entries;
  }

  private void scan(ParquetReader file, RowLocator.Visitor visitor) throws IOException {
    try {
      RowBatches batches = file.batches(List.of());
      TextReader keys = file.text(Schemas.RECORD_KEY, batches.picks());
      for (int position = 0; batches.next(); ) {
        for (int row = 0; row < batches.picks().batchSize(); row++) {
          Bytes key = keys.get(row);
          if (key == null) {
            throw new MalformedDataException("a row has no " + Schemas.RECORD_KEY);
          }
          KeyHash hash = KeyHash.of(key);
          visitor.row(hash.low(), RowLocator.checkOf(hash), position);
          position = Math.incrementExact(position);
        }
      }
    } catch (MalformedDataException e) {
      throw new DamagedFileException(storage, dataPath, String.valueOf(e.getMessage()));
    }
  }

  private static ByteBuffer read(InputFile index, long position, int length) throws IOException {
    check(position >= 0 && position + length <= index.length());
    ByteBuffer content = allocate(length);
    index.readFully(position, content.array(), 0, length);
    return content;
  }

  private static ByteBuffer allocate(int length) {
    return ByteBuffer.wrap(new byte[length]).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static int crc(ByteBuffer content, int from, int to) {
    return new Bytes().set(content.array(), from, to - from).crc32c();
  }

  private static void check(boolean sound) {
    if (!sound) {
      throw new MalformedDataException("it is no index of this version");
    }
  }
}
