package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.session.TableKeys;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.common.SpillFile;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import io.lake.table.spi.write.StoredKeys;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;

/** Parallel upserters over one table of the columns id, part, ord and value, with no cluster. */
final class Job implements AutoCloseable {
  record Subtask(
      CheckpointableKeyedStateBackend<Integer> state, InstantWriter writer, Upserter upserter) {}

  final Storage storage = new StagingStorage();
  final TableDefinition table;
  final ChangeEncoder encoder;
  final List<Subtask> subtasks = new ArrayList<>();
  final List<DataFile> logs = new ArrayList<>();
  final List<TombstoneFile> tombstones = new ArrayList<>();
  Intent intent = Intent.INSERT;
  long targetGroupBytes = 128 << 20;
  Duration retention = Duration.ofHours(1);
  InstantTime now = new InstantTime("20260101000000000");

  private final MockEnvironment environment =
      MockEnvironment.builder().setManagedMemorySize(64 << 20).build();
  private final SharedStateRegistry sharedFiles = new SharedStateRegistryImpl();
  private List<KeyedStateHandle> checkpoint = List.of();
  private long checkpointId;

  /** The type of the ordering column is as {@link EncodedRow#schema} takes it, or {@code none}. */
  Job(String orderingType, TableDefinition.IndexScope scope) {
    boolean ordered = !orderingType.equals("none");
    Schema schema =
        EncodedRow.schema(
            "id long, part string?, ord " + (ordered ? orderingType : "long") + "?, value string?");
    table =
        TableDefinition.of("t", schema, List.of("id"), List.of("part"), ordered ? "ord" : null)
            .withIndexScope(scope);
    encoder = new ChangeEncoder(table);
  }

  Job(String orderingType) {
    this(orderingType, TableDefinition.IndexScope.GLOBAL);
  }

  /** Starts over from the last checkpoint. */
  void restore(Backend backend, int parallelism, long memory) throws Exception {
    start(backend, parallelism, memory);
    for (Subtask subtask : subtasks) {
      subtask.upserter().restore(keys(List.of()));
    }
  }

  /** Starts over from the table, though the backend holds the last checkpoint. */
  void load(Backend backend, int parallelism, long memory) throws Exception {
    start(backend, parallelism, memory);
    for (Subtask subtask : subtasks) {
      subtask.upserter().load(keys(List.of()));
    }
  }

  void upsert(long id, String part, Object ordering, String value) throws Exception {
    apply(EncodedRow.of(table.schema(), id, part, ordering, value).upsert(encoder));
  }

  void delete(long id, String part, Object ordering) throws Exception {
    apply(EncodedRow.of(table.schema(), id, part, ordering, "").delete(encoder));
  }

  /** Commits the instant, and begins the next a millisecond later. */
  void commit() throws Exception {
    commit(Duration.ofMillis(1));
  }

  void commit(Duration untilNext) throws Exception {
    now = now.plusMillis(untilNext.toMillis());
    for (Subtask subtask : subtasks) {
      publish(subtask.writer().finish());
      subtask.upserter().snapshot();
      subtask.writer().begin(now);
    }
  }

  void publish(StagedWork work) throws IOException {
    for (WrittenFile written : work.files()) {
      storage.move(written.stagedPath(), written.file().path());
      logs.add(written.file());
    }
    for (TombstoneFile file : work.tombstones()) {
      storage.move("staging/" + file.name(), file.path());
      tombstones.add(file);
    }
  }

  /** Saves keyed state as it was at the last commit. */
  void checkpoint(boolean canonical) throws Exception {
    List<KeyedStateHandle> handles = new ArrayList<>();
    checkpointId++;
    for (Subtask subtask : subtasks) {
      if (subtask.state() != null) {
        Backend.snapshot(subtask.state(), checkpointId, canonical).ifPresent(handles::add);
      }
    }
    handles.forEach(handle -> handle.registerSharedStates(sharedFiles, checkpointId));
    checkpoint = handles;
  }

  List<FileSlice> slices() {
    return logs.stream()
        .collect(Collectors.groupingBy(DataFile::group, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(group -> new FileSlice(group.getKey(), null, group.getValue()))
        .toList();
  }

  /** The committed rows, each as {@code id partition value}. */
  List<String> rows() throws IOException {
    List<String> rows = new ArrayList<>();
    GenericDatumReader<GenericRecord> reader = new GenericDatumReader<>(table.schema());
    for (FileSlice slice : slices()) {
      try (RowCursor cursor =
          SliceReader.open(storage, slice, table.schema(), MergeRules.COMMIT_TIME, 1 << 20)) {
        while (cursor.next()) {
          GenericRecord row =
              reader.read(null, DecoderFactory.get().binaryDecoder(cursor.row().copy(), null));
          assertThat(slice.group().partition()).isEqualTo("part=" + row.get("part"));
          rows.add(cursor.key() + " " + row.get("part") + " " + row.get("value"));
        }
      }
    }
    Collections.sort(rows);
    return rows;
  }

  long total(ToLongFunction<IndexStats> figure) {
    return subtasks.stream().map(subtask -> subtask.upserter().stats()).mapToLong(figure).sum();
  }

  /** The bytes of all blobs in keyed state. */
  long blobBytes() throws Exception {
    long bytes = 0;
    for (Subtask subtask : subtasks) {
      KeyedStore store = new KeyedStore(subtask.state());
      for (int shard : subtask.state().getKeyGroupRange()) {
        for (byte[] blob :
            Objects.requireNonNullElse(store.blobs(shard).get(), List.<byte[]>of())) {
          bytes += blob.length;
        }
      }
    }
    return bytes;
  }

  @Override
  public void close() throws Exception {
    stop();
    environment.close();
  }

  private void apply(Change change) throws Exception {
    Integer key = ShardKeys.keyOf(KeyHash.shardOf(change.hashHigh()));
    subtasks
        .get(
            KeyGroupRangeAssignment.assignKeyToParallelOperator(
                key, ShardKeys.MAX_PARALLELISM, subtasks.size()))
        .upserter()
        .apply(change);
  }

  private void start(Backend backend, int parallelism, long memory) throws Exception {
    stop();
    IndexSettings settings = new IndexSettings(targetGroupBytes, retention, memory);
    for (int i = 0; i < parallelism; i++) {
      KeyGroupRange range =
          KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
              ShardKeys.MAX_PARALLELISM, parallelism, i);
      CheckpointableKeyedStateBackend<Integer> state = backend.open(environment, range, checkpoint);
      InstantWriter writer =
          new InstantWriter(
              storage, table, "staging", i + "-" + parallelism + "-0", new WriteBuffers(8 << 20));
      writer.begin(now);
      subtasks.add(
          new Subtask(
              state,
              writer,
              new Upserter(
                  table,
                  settings,
                  intent,
                  false,
                  range.getStartKeyGroup(),
                  range.getEndKeyGroup(),
                  state,
                  writer,
                  SpillFile.defaultDirectory())));
    }
  }

  private void stop() throws IOException {
    for (Subtask subtask : subtasks) {
      subtask.upserter().close();
      subtask.writer().close();
      if (subtask.state() != null) {
        subtask.state().close();
        subtask.state().dispose();
      }
    }
    subtasks.clear();
  }

  StoredKeys keys(List<RetractionFile> retractions) throws IOException {
    return new TableKeys(storage, table, slices(), tombstones, retractions, false);
  }
}
