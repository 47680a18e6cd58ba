package io.lake.flink.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.AppendModel;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.SinkDriver.Crash;
import io.lake.flink.driver.SinkDriver.OpenCheckpoint;
import io.lake.flink.driver.SinkDriver.Saved;
import io.lake.flink.driver.UpsertModel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Takes the whole sink through random histories. The driver compares the table with a plain map or
 * list after each commit and each recovery. For more histories, set {@code -Dlake.seeds}.
 */
@Tag("heavy")
@Tag("each-flink")
class SinkModelTest extends DriverTestBase {
  private static final int KEYS = 300;

  private enum Kind {
    MERGE_ON_READ,
    COPY_ON_WRITE,
    APPEND_ONLY
  }

  private enum Step {
    CHECKPOINT,
    ABORT,
    CONCURRENT_CHECKPOINTS,
    COMPACT,
    CRASH,
    CRASH_IN_CHECKPOINT,
    CRASH_BEFORE_COMMIT,
    RESCALE_BEFORE_COMMIT,
    RESTORE_UNCOMMITTED_SAVEPOINT,
    STOP_AND_RESTORE,
    OLDER_SAVEPOINT,
    NO_STATE
  }

  private final List<Saved> savepoints = new ArrayList<>();
  private Kind kind;
  private Random random;
  private SinkDriver sink;
  private long sent;
  private boolean compacting;

  static Stream<Arguments> histories() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                IntStream.range(
                        0, Integer.getInteger("lake.seeds", kind == Kind.MERGE_ON_READ ? 3 : 1))
                    .mapToObj(seed -> Arguments.of(kind, seed)));
  }

  @ParameterizedTest
  @MethodSource("histories")
  void tableEqualsModelThroughAnyHistory(Kind kind, int seed) throws Exception {
    this.kind = kind;
    random = new Random(seed);
    if (kind == Kind.APPEND_ONLY) {
      sink = driver(new AppendModel());
      sink.spec().key();
    } else {
      sink = seed % 3 == 2 ? driver(new UpsertModel(false)) : ordered();
    }
    if (kind == Kind.COPY_ON_WRITE) {
      sink.spec().copyOnWrite();
    }
    // Appended files are merged only while they are far below the target.
    sink.spec().option("write.target-file-size", kind == Kind.APPEND_ONLY ? "256 kb" : "2 kb");
    changeBackend(seed % 2 == 0);
    reconfigure();
    sink.start();
    sendChanges();
    savepoints.add(sink.savepoint());
    sink.checkpoint();

    List<Step> steps = new ArrayList<>(List.of(Step.values()));
    Collections.shuffle(steps, random);
    for (Step step : steps) {
      try {
        sendChanges();
        take(step);
        if (random.nextBoolean()) {
          commitChanges();
        }
      } catch (Exception | AssertionError e) {
        throw new AssertionError("At " + step + " of " + steps, e);
      }
    }

    sendChanges();
    sink.finish();
    assertThat(sink.expected()).hasSizeGreaterThan(KEYS / 3);
    assertThat(sink.table().baseFileRows()).isEqualTo(sink.expected());
    assertThat(sink.table().open().maintenance().verify()).isEmpty();
  }

  private void take(Step step) throws Exception {
    switch (step) {
      case CHECKPOINT -> sink.checkpoint();
      case ABORT -> {
        sink.abort(sink.openCheckpoint());
        sink.assertCommitted();
      }
      case CONCURRENT_CHECKPOINTS -> {
        OpenCheckpoint first = sink.openCheckpoint();
        sendChanges();
        OpenCheckpoint second = sink.openCheckpoint();
        sendChanges();
        if (random.nextBoolean()) {
          sink.complete(first);
          sink.abort(second);
        } else {
          sink.abort(first);
          sink.complete(second);
        }
      }
      case COMPACT -> {
        if (compacting) {
          sink.awaitCompaction();
        } else {
          Saved saved = sink.checkpointAndHoldCommit();
          sink.cancel();
          sink.table().open().maintenance().compact();
          sink.restore(saved);
        }
      }
      case CRASH -> crash();
      case CRASH_IN_CHECKPOINT -> {
        sink.openCheckpoint();
        crash();
      }
      case CRASH_BEFORE_COMMIT -> {
        sink.checkpointAndHoldCommit();
        sendChanges();
        crash();
      }
      case RESCALE_BEFORE_COMMIT -> {
        Saved saved = sink.checkpointAndHoldCommit();
        sink.cancel();
        reconfigure();
        sink.restore(saved);
      }
      case RESTORE_UNCOMMITTED_SAVEPOINT -> {
        Saved saved = sink.savepoint();
        sink.cancel();
        restoreSavepoint(saved);
        savepoints.add(saved);
      }
      case STOP_AND_RESTORE -> {
        Saved saved = sink.stop(false);
        restoreSavepoint(saved);
        savepoints.add(saved);
      }
      case OLDER_SAVEPOINT -> {
        Saved newest = sink.checkpoint();
        sink.cancel();
        Saved older = savepoints.get(random.nextInt(savepoints.size()));
        if (kind == Kind.APPEND_ONLY) {
          assertRefusal(() -> sink.restoreAlone(older)).contains("appended twice");
          sink.assertModel();
          sink.restore(newest);
        } else {
          restoreSavepoint(older);
        }
      }
      case NO_STATE -> {
        sink.cancel();
        changeBackend(random.nextBoolean());
        reconfigure();
        sink.start();
      }
    }
  }

  private void crash() throws Exception {
    sink.crash(Crash.values()[random.nextInt(Crash.values().length)]);
  }

  private void restoreSavepoint(Saved saved) throws Exception {
    changeBackend(random.nextBoolean());
    reconfigure();
    sink.restore(saved);
  }

  private void changeBackend(boolean heap) {
    // On RocksDB, often so little memory that most keys overflow.
    sink.spec()
        .backend(heap ? "hashmap" : "rocksdb")
        .option("index.memory", heap || random.nextBoolean() ? "16 mb" : "8 kb");
  }

  private void reconfigure() {
    compacting = random.nextBoolean();
    int parallelism = 1 + random.nextInt(3);
    sink.spec()
        .parallelism(parallelism)
        .option("sink.parallelism", Integer.toString(parallelism))
        .option("compaction.freshness", compacting ? "0 s" : "1 d")
        .option("write.buffer-size", random.nextBoolean() ? "4 kb" : "1 mb");
  }

  private void commitChanges() throws Exception {
    sendChanges();
    sink.checkpoint();
  }

  private void sendChanges() {
    for (int i = random.nextInt(80); i > 0; i--) {
      long id = random.nextInt(KEYS);
      // Versions drift upwards, so that some changes are late and some tie.
      long version = ++sent / 100 + random.nextInt(8);
      String part = "p" + (random.nextInt(5) == 0 ? random.nextInt(2) : id % 2);
      sink.send(
          switch (kind == Kind.APPEND_ONLY ? -1 : random.nextInt(10)) {
            case 0 -> Event.deleteKey(id);
            case 1 -> Event.delete(id, version, part);
            default -> Event.row(id, version, part, "change " + sent);
          });
    }
    // Always wins, so that every commit can be told from the one before.
    sink.send(Event.row(KEYS, ++sent, "p0"));
  }
}
