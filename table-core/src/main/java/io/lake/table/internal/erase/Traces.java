package io.lake.table.internal.erase;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.basefile.BaseFileWriter;
import io.lake.table.internal.basefile.SortingWriter;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.log.LogFilter;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.RowBatches;
import io.lake.table.internal.parquet.TextReader;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.retention.FileSwap;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.RetractionFormat;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Finds erased rows and their deletes in a table's files, and makes copies that lack them. */
final class Traces {
  /**
   * A copy's write token ends this much higher than its original's, and so above any attempt of a
   * task.
   */
  private static final int TOKEN_STEP = 1000;

  private final Storage storage;
  private final TableDefinition table;
  private final Map<KeyHash, InstantTime> erasedAt;
  private final Selection selection;

  /**
   * @param keys the record key of every hash, if they are known; they only make the search faster
   */
  Traces(
      Storage storage,
      TableDefinition table,
      Map<KeyHash, InstantTime> erasedAt,
      @Nullable Set<String> keys) {
    this.storage = storage;
    this.table = table;
    this.erasedAt = erasedAt;
    this.selection =
        keys == null || keys.size() > Targets.FEW_KEYS
            ? Selection.ALL
            : Selection.of(keys.stream().map(Bytes::utf8).toList());
  }

  /**
   * What one search has found.
   *
   * @param files by group, and oldest first
   * @param lastDelete the last instant at which a reader of changes would learn that one of the
   *     rows is gone
   * @param complete false if a file went during the search, so that a copy of it may have been
   *     missed
   */
  record Found(
      List<DataFile> files,
      List<RetractionFile> retractions,
      InstantTime lastDelete,
      boolean complete) {
    List<String> paths() {
      return Stream.concat(
              files.stream().map(DataFile::path), retractions.stream().map(RetractionFile::path))
          .toList();
    }
  }

  /**
   * @param clean the files that are known to hold nothing. It gains those that turn out to
   */
  Found find(TableState state, Set<DataFile> clean) throws IOException {
    List<DataFile> found = new ArrayList<>();
    InstantTime lastDelete = InstantTime.ZERO;
    boolean complete = true;
    for (Map.Entry<FileGroupId, List<TrackedFile>> group : state.groups().entrySet()) {
      Edit.ReplaceGroup end = state.replaced().get(group.getKey());
      boolean lostBaseRow = false;
      for (DataFile file :
          group.getValue().stream()
              .map(TrackedFile::file)
              .sorted(Comparator.comparing(DataFile::name, FileName.MERGE_ORDER))
              .toList()) {
        Optional<InstantTime> gone;
        try {
          gone = clean.contains(file) ? Optional.empty() : search(file);
        } catch (DamagedFileException e) {
          RowVersions.requireGone(storage, file, e);
          complete = false;
          continue;
        }
        // Another writer's log may name rows by their positions in the base file.
        if (gone.isPresent()
            || (lostBaseRow && file.isLog() && file.checksum() == DataFile.UNKNOWN)) {
          found.add(file);
          lostBaseRow |= !file.isLog();
          lastDelete =
              InstantTime.max(
                  lastDelete,
                  InstantTime.max(
                      gone.orElse(InstantTime.ZERO), end == null ? InstantTime.ZERO : end.time()));
        } else {
          clean.add(file);
        }
      }
    }
    List<RetractionFile> retractions = new ArrayList<>();
    for (Edit.HoldRetractions held : state.retractionHistory().values()) {
      for (RetractionFile file : held.files()) {
        if (!storage.exists(file.path())) {
          complete = false;
        } else if (RetractionFormat.read(storage, file).stream()
            .anyMatch(change -> isErased(change, held.time()))) {
          retractions.add(file);
        }
      }
    }
    return new Found(
        found, retractions, table.isAppendOnly() ? InstantTime.ZERO : lastDelete, complete);
  }

  /**
   * Whether a Parquet file with Hudi's meta columns, such as a sync's copy of some rows, holds any.
   */
  boolean areIn(String path) throws IOException {
    try (ParquetReader file = ParquetReader.open(storage.open(path))) {
      RowBatches batches = file.batches(List.of());
      TextReader keys = file.text(Schemas.RECORD_KEY, batches.picks());
      TextReader partitions = file.text(Schemas.PARTITION_PATH, batches.picks());
      TextReader times = file.text(Schemas.COMMIT_TIME, batches.picks());
      while (batches.next()) {
        for (int row = 0; row < batches.picks().batchSize(); row++) {
          Bytes key = keys.get(row);
          if (key != null
              && isErased(
                  key,
                  requireNonNullElse(partitions.get(row), Bytes.NONE).toString(),
                  requireNonNullElse(times.get(row), Bytes.NONE))) {
            return true;
          }
        }
      }
      return false;
    } catch (NoSuchFileException deletedMeanwhile) {
      return false;
    }
  }

  /** Empty if the file has been cleaned meanwhile. */
  Optional<FileSwap.Copy> copy(DataFile file, String stagedPath) throws IOException {
    FileName old = file.name();
    int last = old.writeToken().lastIndexOf('-') + 1;
    FileName name =
        new FileName(
            old.fileId(),
            old.instant(),
            old.logVersion(),
            old.writeToken().substring(0, last)
                + (Long.parseLong(old.writeToken().substring(last)) + TOKEN_STEP));
    Bytes time = Bytes.utf8(file.instant().text());
    try {
      DataFile copy =
          file.isLog()
              ? LogFilter.copy(
                  storage, file, key -> isErased(key, file.partition(), time), stagedPath, name)
              : copyBaseFile(file, stagedPath, name);
      return Optional.of(new FileSwap.Copy(file, stagedPath, copy));
    } catch (NoSuchFileException | DamagedFileException e) {
      RowVersions.requireGone(
          storage,
          file,
          new DamagedFileException(storage, file.path(), String.valueOf(e.getMessage())));
      return Optional.empty();
    }
  }

  FileSwap.RetractionCopy copy(RetractionFile file, String stagedPath) throws IOException {
    List<byte[]> kept = new ArrayList<>(RetractionFormat.read(storage, file));
    kept.removeIf(change -> isErased(change, InstantTime.ZERO));
    byte[] content = RetractionFormat.encode(kept);
    storage.write(stagedPath, content);
    return new FileSwap.RetractionCopy(
        file, stagedPath, RetractionFormat.describe(UUID.randomUUID() + ".retractions", content));
  }

  /**
   * Empty if the file holds nothing. Otherwise the time of the delete, if the file shows it, or
   * else zero.
   */
  private Optional<InstantTime> search(DataFile file) throws IOException {
    Schema noColumn = Schemas.project(table.schema(), List.of());
    Bytes instant = Bytes.utf8(file.instant().text());
    InstantTime gone = null;
    try (RowCursor records =
        SliceReader.openWithDeletes(
            storage,
            FileSlice.of(file),
            noColumn,
            MergeRules.COMMIT_TIME,
            selection,
            SliceReader.MERGE_BYTES)) {
      while (records.next()) {
        InstantTime at = erasureOf(records.key(), file.partition());
        if (at != null
            && isErased(
                records.key(), file.partition(), file.isLog() ? instant : records.commitTime())) {
          // A copy-on-write table shows a delete only by a base file that lacks the row.
          InstantTime delete =
              records.isDelete() ? file.instant() : table.mergesOnWrite() ? at : InstantTime.ZERO;
          gone = gone == null ? delete : InstantTime.max(gone, delete);
        }
      }
    }
    return Optional.ofNullable(gone);
  }

  /** It keeps the file's own types, which a read of its time expects. */
  private DataFile copyBaseFile(DataFile file, String stagedPath, FileName name)
      throws IOException {
    Schema schema;
    try (ParquetReader stored = BaseFileReader.openParquet(storage, file)) {
      schema = Schemas.withoutMetaColumns(stored.schema());
    }
    try (RecordBatches batches = BaseFileReader.open(storage, file, schema, List.of());
        BaseFileWriter copy =
            new BaseFileWriter(
                storage,
                stagedPath,
                file.partition(),
                name.toString(),
                schema,
                table.sortColumns(),
                true)) {
      SortingWriter writer = new SortingWriter(copy, table.sortColumns(), SliceReader.MERGE_BYTES);
      for (RecordBatch next = batches.next(); next != null; next = batches.next()) {
        RecordBatch batch = next;
        batch.retain(row -> !isErased(batch.key(row), file.partition(), batch.commitTime(row)));
        writer.add(batch, null, null);
      }
      writer.finish();
      return copy.as(name);
    }
  }

  /** Under a partition index, a key may be erased in one partition or in all. */
  private @Nullable InstantTime erasureOf(Bytes key, String partition) {
    InstantTime here = erasedAt.get(table.identityOf(key, partition));
    return here != null || table.indexScope() == TableDefinition.IndexScope.GLOBAL
        ? here
        : erasedAt.get(KeyHash.of(key));
  }

  /** A row that was written after its key's erasure is a new one. */
  private boolean isErased(Bytes key, String partition, Bytes commitTime) {
    InstantTime at = erasureOf(key, partition);
    return at != null && commitTime.compare(at.text().getBytes(UTF_8)) <= 0;
  }

  private boolean isErased(byte[] retraction, InstantTime heldAt) {
    InstantTime at = erasedAt.get(new Change().wrap(Bytes.of(retraction)).hash());
    return at != null && !heldAt.isAfter(at);
  }
}
