package io.lake.table.internal.request;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.complete.RowMerger;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Stages a statement's changes, and has the table's running job commit them. For one thread. */
public final class StatementSender implements Closeable {

  private static final int FILE_BYTES = 2 << 20;

  private final Storage storage;
  private final Sender sender;
  private final RowMerger merger;
  private final List<Schema.Field> required;

  /** The statement without what this attempt has added. */
  private final Request.Statement start;

  private final Set<String> partitions;
  private final List<WrittenFile> staged;

  /**
   * Null unless the statement replaces files of an append-only table, and so passes through none of
   * the job's writers.
   */
  private final @Nullable InstantWriter dataFiles;

  private InstantTime lastInstant;
  private final Map<String, String> positions;
  private final List<RowFile> files;
  private final DatumOutput[] bands =
      Stream.generate(DatumOutput::new).limit(RowFile.BANDS).toArray(DatumOutput[]::new);
  private final int[] counts = new int[RowFile.BANDS];
  private final Change view = new Change();
  private long rows;

  /**
   * @param id the same for every attempt of the statement
   * @param seen the table's last time when the statement began
   * @param saved what an earlier attempt's {@link #save} gave, to go on from there
   */
  public StatementSender(
      Storage storage,
      String id,
      TableDefinition table,
      Schema rowSchema,
      Intent intent,
      InstantTime seen,
      byte @Nullable [] saved,
      Clock clock)
      throws IOException {
    this.storage = storage;
    merger = new RowMerger(table, rowSchema, Intent.INSERT);
    required = rowSchema.getFields().stream().filter(column -> !column.schema().isUnion()).toList();
    Intent.Overwrite overwrite = intent.overwrite();
    if (overwrite != null) {
      new PartitionPaths(table).requireValid(overwrite.partition());
    }
    DatumInput in = saved == null ? null : new DatumInput().reset(Bytes.of(saved));
    String ownId = in == null ? id : in.readString();
    start =
        in != null
            ? (Request.Statement) RequestCodec.request(in.readBytes(new Bytes()).copy())
            : new Request.Statement(
                Objects.requireNonNullElse(TableProperties.require(storage).tableId(), ""),
                rowSchema.toString(),
                intent,
                seen,
                intent.basis() != null,
                Map.of(),
                List.of(),
                Set.of(),
                List.of());
    if (!start.schema().equals(rowSchema.toString())) {
      throw new LakeException(
          "The columns of table "
              + storage.location()
              + " have changed since the restored checkpoint. Run the statement again with no state.");
    }
    partitions = new HashSet<>(start.partitions());
    staged = new ArrayList<>(start.staged());
    positions = new HashMap<>(start.positions());
    files = new ArrayList<>(start.files());
    rows = start.rows();
    lastInstant = InstantTime.ofEpochMilli(clock.millis());
    ErasedKeys erased =
        start.intent().replacesFilesOf(table)
            ? ErasedKeys.read(storage, Journal.read(storage).orElseThrow().state().erasures())
            : null;
    sender = new Sender(storage, ownId, clock);
    if (erased == null) {
      dataFiles = null;
    } else {
      // The token keeps the rows' generated keys apart from those of any other writer at this time.
      dataFiles =
          new InstantWriter(
              storage,
              table,
              sender.directory(),
              "0-0-" + ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE),
              new WriteBuffers(WriteBuffers.SHARE_OF_HEAP));
      dataFiles.keepOut(erased);
      dataFiles.begin(lastInstant);
    }
  }

  /** Takes an encoded {@link Change}. */
  public void add(Bytes change) throws IOException {
    if (view.wrap(change).isUnlessStored()) {
      throw refusal(
          "a row lacks a value that its source did not send, so it must be checked against the stored rows. Stop that job first");
    }
    if (view.part() != null) {
      requireStorable(view);
    }
    rows++;
    if (dataFiles != null) {
      dataFiles.append(
          !view.isDelete() && merger.takes(view)
              ? requireNonNull(merger.merge(view, null, false))
              : view);
      return;
    }
    Intent.Overwrite overwrite = start.intent().overwrite();
    if (overwrite != null && overwrite.onlyWritten() && !view.isDelete()) {
      partitions.add(view.partition().toString());
    }
    int band = RowFile.bandOf(Change.shardOf(change));
    bands[band].writeBytes(change);
    counts[band]++;
    if (bands[band].size() >= FILE_BYTES) {
      flush(band);
    }
  }

  /** Says how far the statement has read one of its inputs. */
  public void move(String input, String position) {
    positions.put(input, position);
  }

  /** Stages all changes so far, and returns the state for a checkpoint. */
  public byte[] save() throws IOException {
    DatumOutput out = new DatumOutput();
    out.writeString(sender.ticket().id());
    out.writeBytes(Bytes.of(RequestCodec.encode(staged())));
    return out.toByteArray();
  }

  /** Returns the number of changes, once readers see them. */
  public long commit() throws IOException {
    Request.Statement statement = staged();
    if (rows == 0 && positions.isEmpty() && start.intent().overwrite() == null) {
      sender.deleteFiles();
    } else if (sender.send(statement, Sender.PATIENCE).isEmpty()) {
      String stopped = "The job that was writing table " + storage.location() + " has stopped. ";
      if (!sender.withdraw()) {
        throw new LakeException(
            stopped
                + "The statement is not in the table, but the job's last checkpoint may hold it, and would commit it when it is restored. Start that job again, and look at the rows before you repeat the statement.");
      }
      sender.deleteFiles();
      throw new LakeException(stopped + "The statement has changed nothing. Run it again.");
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    if (dataFiles != null) {
      dataFiles.close();
    }
    sender.close();
  }

  /** The job cannot refuse a statement for one of its rows. */
  private void requireStorable(Change partial) throws IOException {
    BitSet omitted = BitSet.valueOf(partial.omitted().copy());
    if (partial.part() == Change.Part.SETS
        && required.stream().anyMatch(column -> omitted.get(column.pos()))) {
      throw refusal(
          "a row leaves out a NOT NULL column, so it must be checked against the stored rows. Stop that job first");
    }
    if (partial.part() == Change.Part.UPDATES
        && !start.intent().has(Intent.Trait.SETS_BAD_ROWS_ASIDE)) {
      throw refusal(
          "an update leaves out a TOAST value, so it is a bad row unless its key is stored. Stop that job first, or give --bad-rows set-aside");
    }
  }

  private Request.Statement staged() throws IOException {
    if (dataFiles != null) {
      staged.addAll(dataFiles.finish().files());
      lastInstant = lastInstant.plusMillis(1);
      dataFiles.begin(lastInstant);
    }
    for (int band = 0; band < bands.length; band++) {
      if (counts[band] > 0) {
        flush(band);
      }
    }
    return new Request.Statement(
        start.tableId(),
        start.schema(),
        start.intent(),
        start.seen(),
        start.reads(),
        positions,
        files,
        partitions,
        staged);
  }

  private void flush(int band) throws IOException {
    Fields.appendChecksum(bands[band]);
    RowFile file =
        new RowFile(sender.ticket().rows(files.size()), band, bands[band].size(), counts[band]);
    storage.write(file.path(), bands[band].toByteArray());
    files.add(file);
    bands[band] = new DatumOutput();
    counts[band] = 0;
  }

  private LakeException refusal(String reason) throws IOException {
    sender.deleteFiles();
    return new LakeException(
        "Table "
            + storage.location()
            + " is being written by a job, and "
            + reason
            + ". The statement has changed nothing.");
  }
}
