package io.lake.table.internal.log;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.ParquetRecords;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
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

/**
 * The rows and deletes of a slice's logs, newest first: files, blocks and records are reversed. A
 * block with {@link LogFormat#DISTINCT_KEYS} has no order to reverse, and is read from its start.
 *
 * <p>A reader resumes by counting rows, so the order of an existing file can never change.
 */
public final class LogRecords implements RecordBatches {
  private static final int CACHED_LAYOUTS = 16;

  private final Storage storage;
  private final List<DataFile> logs;
  private final Schema readSchema;
  private final Predicate<InstantTime> visible;
  private final LogFileReader reader;
  private final Map<String, RowLayout> layouts = new HashMap<>();
  private final Set<InstantTime> rolledBack = new HashSet<>();
  private final BlockRecords records = new BlockRecords();
  private final Picks picks = new Picks();
  private RecordBatches block = RecordBatches.NONE;
  private List<LogBlock> blocks = List.of();
  private int logIndex;
  private int blockIndex;

  /**
   * Opens no file until it is read.
   *
   * @param logs oldest first
   * @param visible the instants whose blocks count
   */
  public LogRecords(
      Storage storage, List<DataFile> logs, Schema readSchema, Predicate<InstantTime> visible) {
    this.storage = storage;
    this.logs = logs;
    this.readSchema = readSchema;
    this.visible = visible;
    this.reader = new LogFileReader(storage);
    this.logIndex = logs.size();
  }

  @Override
  public @Nullable RecordBatch next() throws IOException {
    RecordBatch batch = block.next();
    while (batch == null && nextBlock()) {
      batch = block.next();
    }
    return batch;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private boolean nextBlock() throws IOException {
    block = RecordBatches.NONE;
    try {
      while (blockIndex == 0) {
        if (logIndex == 0) {
          return false;
        }
        blocks = reader.open(logs.get(--logIndex));
        blockIndex = blocks.size();
      }
      LogBlock next = blocks.get(--blockIndex);
      if (next.type() == LogFormat.COMMAND_BLOCK) {
        rolledBack.add(next.rolledBackInstant());
      } else if (applies(next)) {
        block = open(next);
      }
      return true;
    } catch (NoSuchFileException e) {
      throw new DamagedFileException(storage, log().path(), DamagedFileException.MISSING);
    } catch (EOFException e) {
      throw new DamagedFileException(storage, log().path(), "it ends too early");
    } catch (LakeException e) {
      throw explain(e);
    }
  }

  private boolean applies(LogBlock next) {
    return next.type() != LogFormat.CORRUPT_BLOCK
        && next.type() != LogFormat.CHANGE_DATA_BLOCK
        && !next.isSummary()
        && visible.test(next.instant())
        && !rolledBack.contains(next.instant());
  }

  private RecordBatches open(LogBlock next) throws IOException {
    RowLayout layout = null;
    switch (next.type()) {
      case LogFormat.DELETE_BLOCK -> records.loadDeletes(reader.content(next));
      case LogFormat.AVRO_BLOCK -> {
        layout = layoutOf(next);
        records.loadAvro(reader.content(next));
      }
      case LogFormat.PARQUET_BLOCK -> {
        layout = layoutOf(next);
        Bytes content = reader.content(next);
        ParquetReader parquet =
            ParquetReader.open(
                new BufferedFile(content.array(), content.offset(), content.length()));
        if (parquet.isLakesOwn() && "1".equals(parquet.metadata().get(LogFormat.DISTINCT_KEYS))) {
          return new ParquetRecords(log(), parquet, readSchema, List.of(), this::explain);
        }
        records.loadParquet(parquet, layout.schema());
      }
      case LogFormat.HFILE_BLOCK -> throw new UnsupportedLogException("HFile blocks");
      default -> throw new UnsupportedLogException("blocks of type " + next.type());
    }
    return new ReversedBlock(log(), next.instant(), records, layout, picks, this::explain);
  }

  private RowLayout layoutOf(LogBlock next) {
    if (layouts.size() > CACHED_LAYOUTS) {
      layouts.clear();
    }
    return layouts.computeIfAbsent(next.schema(), json -> new RowLayout(json, readSchema));
  }

  private DataFile log() {
    return logs.get(logIndex);
  }

  private LakeException explain(LakeException e) {
    String problem = String.valueOf(e.getMessage());
    if (e instanceof MalformedDataException) {
      return new DamagedFileException(storage, log().path(), problem);
    }
    if (e instanceof UnsupportedLogException) {
      problem =
          "It uses "
              + problem
              + ", which Lake cannot read. Compact the table with Hudi first, or read the"
              + " read-optimized view.";
    }
    return new LakeException(
        "Table " + storage.location() + ", log " + log().path() + ": " + problem, e);
  }
}
