package io.lake.table.internal.log;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The rows and deletes of a slice's logs, newest first: files, blocks and records are reversed. */
public final class LogCursor implements RowCursor {
  private static final int CACHED_LAYOUTS = 16;

  private final Storage storage;
  private final List<DataFile> logs;
  private final Schema readSchema;
  private final Predicate<InstantTime> visible;
  private final LogFileReader reader;
  private final Map<String, RowLayout> layouts = new HashMap<>();
  private final Set<InstantTime> rolledBack = new HashSet<>();
  private final BlockRecords records = new BlockRecords();
  private final DatumInput in = new DatumInput();
  private final DatumInput ahead = new DatumInput();
  private final Bytes key = new Bytes();
  private final Bytes keyAhead = new Bytes();
  private final Bytes commitTime = new Bytes();
  private final Bytes stored = new Bytes();
  private final Bytes logPosition = new Bytes();

  private List<LogBlock> blocks = List.of();
  private int logIndex;
  private int blockIndex;
  private int recordIndex;
  private Bytes blockInstant = new Bytes();
  private boolean delete;

  /** Null in a delete block. */
  private @Nullable RowLayout layout;

  /**
   * Creates a cursor that opens no file until it is read.
   *
   * @param logs oldest first
   * @param visible the instants whose blocks count
   */
  public LogCursor(
      Storage storage, List<DataFile> logs, Schema readSchema, Predicate<InstantTime> visible) {
    this.storage = storage;
    this.logs = logs;
    this.readSchema = readSchema;
    this.visible = visible;
    this.reader = new LogFileReader(storage);
    this.logIndex = logs.size();
  }

  /** Goes back to before the newest record. */
  public void rewind() {
    logIndex = logs.size();
    blockIndex = 0;
    recordIndex = 0;
    rolledBack.clear();
  }

  @Override
  public boolean next() throws IOException {
    try {
      while (recordIndex == 0) {
        if (!nextBlock()) {
          return false;
        }
      }
      records.read(--recordIndex, in);
      if (layout == null) {
        DeleteRecords.readKey(in, key);
        delete = true;
      } else {
        layout.split(in, commitTime, key, stored);
        delete = layout.isMarkedDeleted(stored);
      }
      return true;
    } catch (NoSuchFileException e) {
      throw new DamagedFileException(storage, path(), DamagedFileException.MISSING);
    } catch (EOFException e) {
      throw new DamagedFileException(storage, path(), "it ends too early");
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  @Override
  public boolean isDelete() {
    return delete;
  }

  @Override
  public Bytes key() {
    return key;
  }

  @Override
  public Bytes commitTime() {
    return layout == null || commitTime.length() == 0 ? blockInstant : commitTime;
  }

  @Override
  public Bytes logPosition() {
    try {
      return layout == null
          ? Bytes.NONE
          : LogPosition.fromColumn(
              layout.readSequenceNumber(records.read(recordIndex, ahead), logPosition));
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  @Override
  public Bytes row() {
    try {
      return requireNonNull(layout, "A delete has no row.").row(stored);
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  @Override
  public int reach() {
    return recordIndex + 1;
  }

  @Override
  public Bytes keyAhead(int steps) {
    try {
      records.read(recordIndex - steps, ahead);
      if (layout == null) {
        DeleteRecords.readKey(ahead, keyAhead);
      } else {
        layout.readKey(ahead, keyAhead);
      }
      return keyAhead;
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  /**
   * The record's ordering value, or null if it is a delete that applies whatever the row holds. Ask
   * once for each record, and always with the same values.
   */
  public @Nullable Bytes ordering(OrderingValues values) {
    try {
      return layout == null
          ? values.ofDelete(in)
          : values.ofRow(layout.ordering(stored, values.schema()));
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private boolean nextBlock() throws IOException {
    while (blockIndex == 0) {
      if (logIndex == 0) {
        return false;
      }
      blocks = reader.open(logs.get(--logIndex));
      blockIndex = blocks.size();
    }
    LogBlock block = blocks.get(--blockIndex);
    if (block.type() == LogFormat.COMMAND_BLOCK) {
      rolledBack.add(block.rolledBackInstant());
    } else if (applies(block)) {
      load(block);
    }
    return true;
  }

  private boolean applies(LogBlock block) {
    return block.type() != LogFormat.CORRUPT_BLOCK
        && block.type() != LogFormat.CHANGE_DATA_BLOCK
        && !block.isSummary()
        && visible.test(block.instant())
        && !rolledBack.contains(block.instant());
  }

  private void load(LogBlock block) throws IOException {
    switch (block.type()) {
      case LogFormat.DELETE_BLOCK -> {
        layout = null;
        records.loadDeletes(reader.content(block));
      }
      case LogFormat.AVRO_BLOCK -> {
        layout = layoutOf(block);
        records.loadAvro(reader.content(block));
      }
      case LogFormat.PARQUET_BLOCK -> {
        layout = layoutOf(block);
        records.loadParquet(reader.content(block), layout.schema());
      }
      case LogFormat.HFILE_BLOCK -> throw new UnsupportedLogException("HFile blocks");
      default -> throw new UnsupportedLogException("blocks of type " + block.type());
    }
    blockInstant = Bytes.utf8(block.instant().text());
    recordIndex = records.count();
  }

  private RowLayout layoutOf(LogBlock block) {
    if (layouts.size() > CACHED_LAYOUTS) {
      layouts.clear();
    }
    return layouts.computeIfAbsent(block.schema(), json -> new RowLayout(json, readSchema));
  }

  private String path() {
    return logs.get(logIndex).path();
  }

  private LakeException explain(LakeException e) {
    String problem = String.valueOf(e.getMessage());
    if (e instanceof MalformedDataException) {
      return new DamagedFileException(storage, path(), problem);
    }
    if (e instanceof UnsupportedLogException) {
      problem =
          "It uses "
              + problem
              + ", which Lake cannot read. Compact the table with Hudi first, or read the"
              + " read-optimized view.";
    }
    return new LakeException("Table " + storage.location() + ", log " + path() + ": " + problem, e);
  }
}
