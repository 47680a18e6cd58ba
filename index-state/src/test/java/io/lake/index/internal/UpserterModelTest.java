package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.TableDefinition.IndexScope;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random changes and restarts of every kind, compared with a plain map. */
class UpserterModelTest {
  private static final int ROUNDS = 10;
  private static final int CHANGES_PER_ROUND = 1200;
  private static final Duration STEP = Duration.ofMinutes(25);

  /** Keys of a few shards, so that each grows, folds and overflows. */
  private static final long[] CROWDED_IDS =
      LongStream.iterate(0, id -> id + 1)
          .filter(id -> KeyHash.of(Bytes.utf8(Long.toString(id))).shard() % 200 == 0)
          .limit(900)
          .toArray();

  /** A live row, or with no row a tombstone from that round. */
  private record Entry(String row, int rank, int round) {}

  private final Map<String, Entry> model = new HashMap<>();
  private Random random;
  private Job job;
  private String orderingType;
  private Backend backend = Backend.ROCKSDB;
  private int round;
  private long stale;

  @ParameterizedTest(name = "seed {0}: {1}, {2}")
  @CsvSource({
    "1, long, GLOBAL", "2, string, GLOBAL", "3, none, GLOBAL", "4, decimal, PARTITION",
    "5, bigdecimal, GLOBAL", "6, none, PARTITION", "7, string, GLOBAL", "8, double, GLOBAL"
  })
  void theTableMatchesTheModel(long seed, String type, IndexScope scope) throws Exception {
    random = new Random(seed);
    orderingType = type;
    long overflowed = 0;
    try (Job opened = new Job(type, scope)) {
      job = opened;
      job.targetGroupBytes = 2000;
      job.load(backend, 2, 4000);
      for (round = 0; round < ROUNDS; round++) {
        long staleBefore = job.total(IndexStats::stale);
        stale = 0;
        for (int i = 0; i < CHANGES_PER_ROUND; i++) {
          change(true);
        }
        job.commit(STEP);
        overflowed += job.total(IndexStats::overflowEntries);
        List<String> expected =
            model.values().stream().map(Entry::row).filter(Objects::nonNull).sorted().toList();
        assertThat(job.rows()).as("round %d", round).isEqualTo(expected);
        assertThat(job.total(IndexStats::stale) - staleBefore).isEqualTo(stale);
        assertThat(job.total(IndexStats::keys)).isEqualTo(expected.size());
        if (random.nextInt(3) > 0) {
          restart();
          assertThat(job.total(IndexStats::keys)).isEqualTo(expected.size());
          assertThat(job.total(stats -> (long) stats.loadProgress()))
              .isEqualTo(job.subtasks.size());
        }
      }
    }
    assertThat(overflowed).isPositive();
  }

  private void restart() throws Exception {
    Backend next =
        List.of(Backend.HEAP, Backend.ROCKSDB, Backend.ROCKSDB, backend, Backend.NONE)
            .get(random.nextInt(5));
    job.checkpoint(next != backend);
    for (int i = 0; i < 100; i++) {
      change(false);
    }
    int parallelism = 1 + random.nextInt(3);
    long memory = random.nextInt(4) > 0 ? 1 + random.nextInt(20_000) : 0;
    if (next == Backend.NONE || backend == Backend.NONE || random.nextInt(4) == 0) {
      job.load(next, parallelism, memory);
    } else {
      job.restore(next, parallelism, memory);
    }
    backend = next;
  }

  /** Applies a change to the job, and to the model unless a restart is about to undo it. */
  private void change(boolean lasting) throws Exception {
    long id = CROWDED_IDS[random.nextInt(1 + random.nextInt(CROWDED_IDS.length))];
    String part = "p" + random.nextInt(random.nextInt(4) == 0 ? 3 : 1);
    boolean ordered = !orderingType.equals("none");
    int rank = ordered ? random.nextInt(12) + round - 8 : 0;
    int action = random.nextInt(10);
    boolean keyOnly = action == 0;
    String value = action < 3 ? null : "v" + random.nextInt();
    if (value == null) {
      job.delete(id, part, keyOnly ? null : orderingValue(rank));
    } else {
      job.upsert(id, part, orderingValue(rank), value);
    }
    if (!lasting) {
      return;
    }
    String key = job.table.indexScope() == IndexScope.GLOBAL ? "" + id : id + part;
    Entry known = model.get(key);
    if (known != null
        && known.row() == null
        && STEP.multipliedBy(round - known.round()).compareTo(job.retention) > 0) {
      known = null;
    }
    if (keyOnly) {
      if (known != null && known.row() != null) {
        model.put(key, new Entry(null, known.rank(), round));
      }
    } else if (known != null && rank < known.rank()) {
      stale++;
    } else {
      model.put(key, new Entry(value == null ? null : id + " " + part + " " + value, rank, round));
    }
  }

  /** Values that sort as the ranks do, among them negative numbers, zero and the empty string. */
  private Object orderingValue(int rank) {
    return switch (orderingType) {
      case "string" ->
          rank == -8 ? "" : (char) ('m' + rank) + "x".repeat(Math.floorMod(rank * 7, 23));
      case "decimal" -> BigDecimal.valueOf(rank * 100L, 2);
      case "bigdecimal" ->
          new BigDecimal(BigInteger.TEN.pow(30).multiply(BigInteger.valueOf(rank)));
      case "double" -> rank / 3.0;
      default -> (long) rank;
    };
  }
}
