package io.lake.table.internal.scan;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.datum.JavaValues;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.avro.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A copy that hears only of rows that the stream has shown it, as one behind Flink's state does.
 */
class FormerRowsTest {
  private static final Job.Services EAGER =
      new Job.Services(
          true, Duration.ZERO, Duration.ofDays(1000), Duration.ofDays(1000), 1 << 20, 0);
  private static final Schema SCHEMA = Batches.TABLE.schema();

  private final MemoryStorage storage = new MemoryStorage();
  private final ManualClock clock = new ManualClock();
  private final Map<Long, Batches.Value> model = new HashMap<>();
  private final Map<Long, Batches.Value> seen = new HashMap<>();
  private final Map<Long, Batches.Value> copy = new HashMap<>();

  @ParameterizedTest
  @CsvSource({"1, 30, 1", "2, 30, 3", "3, 6000, 1"})
  void aFilteredCopyFollowsItsSourceFromAnInstant(long seed, int keys, int lanes)
      throws IOException {
    Random random = new Random(seed);
    try (TestJob job = new TestJob("job", storage, clock, EAGER, new Batches(seed), null)) {
      commit(job, random, keys, 0);
      commit(job, random, keys, 1);
      InstantTime from = TableSnapshot.latest(storage).settledUpTo();
      copy.putAll(filtered(model));
      InstantTime position = new Follower(storage).start(from.text());
      for (int batch = 2; batch < (keys > 100 ? 4 : 10); batch++) {
        if (random.nextBoolean()) {
          clock.advance(Duration.ofMinutes(2));
          job.maintain();
        }
        Map<Long, Batches.Value> before = Map.copyOf(model);
        commit(job, random, keys, batch);
        for (Optional<Follower.Step> step = new Follower(storage).stepFrom(position, true);
            step.isPresent();
            step = new Follower(storage).stepFrom(position, true)) {
          position = step.get().end();
          if (!step.get().isEmpty()) {
            TableSnapshot snapshot = step.get().snapshot();
            for (ScanSplit split :
                snapshot.withFormerRows(
                    snapshot.plan(step.get().narrow(ScanRequest.ALL).inLanes(lanes)), true, from)) {
              apply(SplitCodec.decode(SplitCodec.encode(split)), before);
            }
          }
        }
        assertThat(copy).as("seed %d, batch %d", seed, batch).isEqualTo(filtered(model));
      }
    }
  }

  private void commit(TestJob job, Random random, int keys, int batch) throws IOException {
    List<Batches.Update> updates = new ArrayList<>();
    for (int i = 0; i < keys; i++) {
      Batches.Update update =
          new Batches.Update(
              random.nextInt(keys),
              new Batches.Value(batch, "p" + random.nextInt(2)),
              random.nextInt(3) == 0);
      updates.add(update);
      model.compute(update.id(), (id, old) -> update.delete() ? null : update.value());
    }
    job.write(updates);
    job.notifyComplete(job.barrier());
  }

  private void apply(ScanSplit split, Map<Long, Batches.Value> before) throws IOException {
    try (SplitReader reader = new SplitReader(storage, split, SCHEMA, 1 << 17)) {
      while (reader.next()) {
        Map<String, Object> row =
            JavaValues.readRecord(
                reader.isDelete() ? Schemas.allNullable(SCHEMA) : SCHEMA,
                new DatumInput().reset(reader.row()));
        Long id = (Long) row.get("id");
        Batches.Value value = new Batches.Value((Long) row.get("batch"), (String) row.get("part"));
        if (reader.isDelete() || reader.isFormer()) {
          assertThat(value).isEqualTo(before.get(id));
        }
        Batches.Value known = reader.isDelete() ? seen.remove(id) : seen.put(id, value);
        assertThat(reader.isFormer() && known != null).as("a former row comes once").isFalse();
        if (known != null && passes(known)) {
          copy.remove(id);
        }
        if (!reader.isDelete() && passes(value)) {
          copy.put(id, value);
        }
      }
    }
  }

  private static Map<Long, Batches.Value> filtered(Map<Long, Batches.Value> rows) {
    Map<Long, Batches.Value> kept = new HashMap<>(rows);
    kept.values().removeIf(value -> !passes(value));
    return kept;
  }

  private static boolean passes(Batches.Value value) {
    return value.part().equals("p0");
  }
}
