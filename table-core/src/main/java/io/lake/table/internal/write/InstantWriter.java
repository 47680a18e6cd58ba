package io.lake.table.internal.write;

import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.BytesMap;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stages one task's changes, an instant at a time, as log files and tombstone files, or as the base
 * files of an append-only table. Each file is put together in memory and written in one go in the
 * background, so no stream stays open however many file groups an instant touches. Not thread-safe.
 */
public final class InstantWriter implements RowWriter, Closeable {
  /** The rows of one log, before compression, take a quarter of the budget within these limits. */
  static final long SMALLEST_FULL_LOG = 16 << 20;

  private static final long LARGEST_FULL_LOG = 64 << 20;

  /**
   * A row counts as at least this large, since encoding a log takes some 50 bytes for each, and its
   * key.
   */
  private static final int BYTES_PER_LOG_ROW = 128;

  private static final long PART_BYTES = 1 << 20;
  private static final long BASE_FILE_BYTES = 512 << 20;

  private record Gathering(Predicate<FileGroupId> shared, Threads.IoConsumer<LogPart> gatherer) {}

  private final String stagingDirectory;
  private final String writeToken;
  private final Storage storage;
  private final WriteBuffers buffers;
  private final ChunkPool pool;
  private final Stager stager;
  private final DatumOutput scratch = new DatumOutput();

  private final Map<FileGroupId, LogBuffer> logs = new HashMap<>();
  private final Map<FileGroupId, Integer> logVersions = new HashMap<>();

  /**
   * The groups that have had a part in this instant. No file may follow, as it could sort first.
   */
  private final Set<FileGroupId> gathered = new HashSet<>();

  private final Map<String, BaseFileBuffer> baseFiles = new HashMap<>();

  /** Finds the same buffers with no string made for each row. */
  private final BytesMap<BaseFileBuffer> baseFileCache = new BytesMap<>();

  private @Nullable Gathering gathering;
  private @Nullable TombstoneBuffer tombstones;
  private @Nullable TombstoneBuffer erasures;
  private @Nullable BadRowBuffer badRows;
  private ErasedRows erased;
  private TableDefinition table;
  private FileColumns columns;

  private final List<WrittenFile> stagedFiles = new ArrayList<>();
  private final List<TombstoneFile> stagedTombstones = new ArrayList<>();
  private final List<BadRowFile> stagedBadRows = new ArrayList<>();
  private final List<RetractionFile> stagedRetractions = new ArrayList<>();
  private @Nullable LogBlocks open;
  private @Nullable InstantTime lastInstant;
  private int filesNamed;

  /**
   * @param writeToken three numbers joined by {@code -}, which no other writer of an instant has
   */
  public InstantWriter(
      Storage storage,
      TableDefinition table,
      String stagingDirectory,
      String writeToken,
      WriteBuffers buffers) {
    if (!writeToken.matches("\\d+-\\d+-\\d+")) {
      throw new IllegalArgumentException("Readers would ignore logs with the token " + writeToken);
    }
    this.table = table;
    this.columns = new FileColumns(table);
    this.stagingDirectory = stagingDirectory;
    this.writeToken = writeToken;
    this.storage = storage;
    this.buffers = buffers;
    this.pool = buffers.pool;
    this.stager = buffers.stager;
    this.erased = new ErasedRows(table, new ErasedKeys());
    buffers.join(this);
  }

  /** Takes rows of this definition's schema from now on, even in the open instant. */
  public void changeSchema(TableDefinition changed) throws IOException {
    table = changed;
    columns = new FileColumns(changed);
    keepOut(erased.keys);
    if (open != null) {
      flush();
      open = new LogBlocks(instant(), columns.parquet);
    }
  }

  /** Takes the table's erasures so far. */
  public void keepOut(ErasedKeys keys) {
    erased = new ErasedRows(table, keys);
  }

  /**
   * Keeps the rows with a change's hash out from now on, or lets them in again.
   *
   * @param recorded whether this is the one writer that stages the entry
   */
  public void erase(ErasedKeys.Kind kind, Change entry, Bytes ordering, boolean recorded)
      throws IOException {
    erased.keys.add(kind, entry.hash(), ordering, instant());
    if (recorded) {
      TombstoneBuffer buffer = erasures;
      if (buffer == null) {
        buffer =
            new TombstoneBuffer(
                stagingDirectory, nextName(TombstoneFile.ERASURES), instant(), pool);
        erasures = buffer;
      }
      long before = buffer.bytes();
      buffer.add(entry, ordering, kind.encoded());
      account(buffer, before);
    }
  }

  @Override
  public boolean isErased(Change change) {
    return erased.covers(change);
  }

  /**
   * From now on, the small logs of groups that other writers share are not staged here but handed
   * to a {@link LogGatherer}, which must finish each instant after this writer has.
   */
  public void gatherSmallLogs(Predicate<FileGroupId> shared, Threads.IoConsumer<LogPart> gatherer) {
    gathering = new Gathering(shared, gatherer);
  }

  @Override
  public void begin(InstantTime instant) {
    if (open != null) {
      throw new IllegalStateException("Instant " + open.instant() + " is not finished.");
    }
    if (lastInstant != null && !instant.isAfter(lastInstant)) {
      throw new IllegalStateException("Instant " + instant + " does not follow " + lastInstant);
    }
    open = new LogBlocks(instant, columns.parquet);
    lastInstant = instant;
  }

  @Override
  public boolean isOpen() {
    return open != null;
  }

  @Override
  public InstantTime instant() {
    return framing().instant();
  }

  @Override
  public void insert(FileGroupId group, Change change) throws IOException {
    addToLog(group, LogBuffer.INSERT, change);
  }

  @Override
  public void update(FileGroupId group, Change change) throws IOException {
    addToLog(group, LogBuffer.UPDATE, change);
  }

  @Override
  public boolean append(Change change) throws IOException {
    if (change.isDelete()) {
      delete(FileGroupId.parse(change.partition().toString()), change);
      return true;
    }
    if (isErased(change)) {
      return false;
    }
    stager.throwIfFailed();
    BaseFileBuffer file = baseFileCache.get(change.partition());
    if (file == null) {
      file = baseFiles.computeIfAbsent(change.partition().toString(), this::newBaseFile);
      baseFileCache.put(change.partition(), file);
    }
    long before = file.bytes();
    file.add(change.key(), columns.rowOf(change), scratch);
    account(file, before);
    return true;
  }

  @Override
  public void delete(FileGroupId group, Change change) throws IOException {
    addToLog(group, LogBuffer.DELETE, change);
  }

  @Override
  public void tombstone(Change change, Bytes ordering) throws IOException {
    stager.throwIfFailed();
    TombstoneBuffer buffer = tombstones;
    if (buffer == null) {
      buffer = new TombstoneBuffer(stagingDirectory, nextName(".tombstones"), instant(), pool);
      tombstones = buffer;
    }
    long before = buffer.bytes();
    buffer.add(change, ordering, change.logPosition());
    account(buffer, before);
  }

  @Override
  public boolean setAside(Bytes line) throws IOException {
    if (erased.coversLine(line)) {
      return false;
    }
    stager.throwIfFailed();
    BadRowBuffer buffer = badRows;
    if (buffer == null) {
      buffer = new BadRowBuffer(stagingDirectory, nextName(".jsonl"), pool);
      badRows = buffer;
    }
    long before = buffer.bytes();
    buffer.add(line);
    account(buffer, before);
    return true;
  }

  @Override
  public void holdRetractions(Collection<byte[]> retractions) throws IOException {
    stager.throwIfFailed();
    byte[] content = RetractionFormat.encode(retractions);
    stager.submit(
        storage,
        new RetractionBuffer(stagingDirectory, nextName(".retractions"), content),
        stagedRetractions::add);
  }

  /** The write token of the writer that staged a file. */
  public static String writerOf(RetractionFile file) {
    return file.name().substring(file.name().indexOf('_') + 1, file.name().lastIndexOf('_'));
  }

  @Override
  public void flush() throws IOException {
    stager.throwIfFailed();
    for (FileBuffer<?> buffer : files().sorted(FileBuffer.LARGEST_FIRST).toList()) {
      submit(buffer);
    }
  }

  /** Ends the instant and waits until all its files are durable. */
  public StagedWork finish() throws IOException {
    InstantTime instant = instant();
    flush();
    stager.awaitAll();
    StagedWork work =
        new StagedWork(instant, stagedFiles, stagedTombstones, stagedBadRows, stagedRetractions);
    stagedRetractions.clear();
    stagedBadRows.clear();
    stagedFiles.clear();
    stagedTombstones.clear();
    logVersions.clear();
    gathered.clear();
    filesNamed = 0;
    open = null;
    return work;
  }

  /** Abandons an unfinished instant. Its staged files are left for the table's owner to drop. */
  @Override
  public void close() {
    open = null;
    files()
        .forEach(
            buffer -> {
              buffers.count(-buffer.bytes());
              buffer.release();
            });
    logs.clear();
    baseFiles.clear();
    baseFileCache.clear();
    tombstones = null;
    erasures = null;
    badRows = null;
    buffers.leave(this);
  }

  private void addToLog(FileGroupId group, byte kind, Change change) throws IOException {
    LogBuffer log = logOf(group);
    long before = log.bytes();
    log.add(kind, change, kind == LogBuffer.DELETE ? Bytes.NONE : columns.rowOf(change), scratch);
    account(log, before);
  }

  private LogBuffer logOf(FileGroupId group) throws IOException {
    stager.throwIfFailed();
    LogBuffer log = logs.get(group);
    if (log == null) {
      int version = logVersions.merge(group, 1, Integer::sum);
      FileName name = new FileName(group.fileId(), instant(), version, writeToken);
      log =
          new LogBuffer(group, name, stagingDirectory + "/" + nextName(".log"), framing(), buffers);
      buffers.count(log.bytes());
      logs.put(group, log);
    }
    return log;
  }

  private BaseFileBuffer newBaseFile(String partition) {
    String unique = writeToken + "-" + filesNamed;
    FileName name = FileName.base("lake-" + instant() + "-" + unique, instant(), writeToken);
    String stagedPath = stagingDirectory + "/" + nextName(".base");
    BaseFileBuffer file =
        new BaseFileBuffer(
            partition, name, stagedPath, columns.table, instant() + "_" + unique + "_", buffers);
    buffers.count(file.bytes());
    return file;
  }

  private void account(FileBuffer<?> buffer, long bytesBefore) throws IOException {
    if (buffer.bytes() == bytesBefore) {
      return;
    }
    buffers.count(buffer.bytes() - bytesBefore);
    if (isFull(buffer)) {
      submit(buffer);
    }
    buffers.makeRoom();
  }

  /** Readers load a log whole, whereas a base file is better for being large. */
  private boolean isFull(FileBuffer<?> buffer) {
    if (buffer instanceof LogBuffer log) {
      long limit =
          gathered.contains(log.group())
              ? PART_BYTES
              : Math.max(SMALLEST_FULL_LOG, Math.min(LARGEST_FULL_LOG, buffers.budget() / 4));
      return Math.max(log.rows.size(), (long) log.rows.records() * BYTES_PER_LOG_ROW) >= limit;
    }
    return buffer instanceof BaseFileBuffer file
        ? file.rows.size() >= Math.min(buffers.budget() / 2, BASE_FILE_BYTES)
        : buffer.bytes() >= SMALLEST_FULL_LOG;
  }

  /** The files that are being filled. */
  Stream<FileBuffer<?>> files() {
    return Stream.of(
            logs.values().stream(),
            baseFiles.values().stream(),
            Stream.ofNullable(tombstones),
            Stream.ofNullable(erasures),
            Stream.ofNullable(badRows))
        .<FileBuffer<?>>flatMap(files -> files);
  }

  void submit(FileBuffer<?> buffer) throws IOException {
    buffers.count(-buffer.bytes());
    if (buffer instanceof LogBuffer log) {
      logs.remove(log.group());
      if (!handOn(log)) {
        stager.submit(storage, log, stagedFiles::add);
      }
    } else if (buffer instanceof BaseFileBuffer file) {
      baseFiles.remove(file.partition());
      baseFileCache.remove(Bytes.utf8(file.partition()));
      stager.submit(storage, file, stagedFiles::add);
    } else if (buffer instanceof TombstoneBuffer full) {
      full.seal();
      if (full == erasures) {
        erasures = null;
      } else {
        tombstones = null;
      }
      stager.submit(storage, full, stagedTombstones::add);
    } else {
      badRows = null;
      stager.submit(storage, (BadRowBuffer) buffer, stagedBadRows::add);
    }
  }

  private boolean handOn(LogBuffer log) throws IOException {
    if (gathering == null) {
      return false;
    }
    if (log.rows.size() < PART_BYTES && gathering.shared().test(log.group())) {
      gathered.add(log.group());
    }
    if (!gathered.contains(log.group())) {
      return false;
    }
    gathering.gatherer().accept(log.toPart());
    log.release();
    return true;
  }

  private String nextName(String suffix) {
    return instant() + "_" + writeToken + "_" + filesNamed++ + suffix;
  }

  private LogBlocks framing() {
    if (open == null) {
      throw new IllegalStateException("No instant has begun.");
    }
    return open;
  }
}
