package io.lake.table.spi.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsModelTest {
  private static final String KEY = TableSettings.RETENTION;

  private final Storage storage = new MemoryStorage();
  private final ManualClock clock = new ManualClock();

  /** The hours of retention, by where they are from. */
  private final Map<String, Integer> model = new HashMap<>();

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void jobsCleanByTheRetentionThatHolds(long seed) throws IOException {
    Random random = new Random(seed);
    int cleans = 0;
    for (int run = 0; run < 12; run++) {
      model.remove("given");
      if (random.nextInt(3) == 0) {
        // Odd, so that it never equals the declared one.
        model.put("given", 1 + 2 * random.nextInt(3));
        model.put("remembered", model.get("given"));
      }
      try (TestJob job = start(seed)) {
        // While the job runs.
        change(random);
        job.commitBatch();
        InstantTime before = TableSnapshot.latest(storage).earliestRetained();
        clock.advance(Duration.ofHours(1));
        job.maintain();
        InstantTime after = TableSnapshot.latest(storage).earliestRetained();
        if (!after.equals(before)) {
          cleans++;
          assertThat(Duration.ofMillis(clock.millis() - after.epochMilli()))
              .as("seed %d, run %d, %s", seed, run, model)
              .isGreaterThanOrEqualTo(hours("given", "declared", "remembered"));
        }
      }
      assertThat(TableSettings.read(storage).retention().orElse(Duration.ZERO))
          .as("seed %d, run %d, %s", seed, run, model)
          .isEqualTo(hours("declared", "remembered"));
    }
    assertThat(cleans).isPositive();
  }

  private TestJob start(long seed) throws IOException {
    Map<String, String> options =
        model.containsKey("given") ? Map.of(KEY, model.get("given") + " h") : Map.of();
    return new TestJob(
        TestJob.holder("job"),
        Intent.INSERT,
        storage,
        clock,
        new Job.Services(
            true, Duration.ofMinutes(1), hours("given"), Job.Services.FOREVER, 1 << 20, 0),
        new Batches(seed),
        null,
        TableSettings.read(storage).newsIn(options));
  }

  private void change(Random random) throws IOException {
    int hours = 2 + 2 * random.nextInt(3);
    switch (random.nextInt(6)) {
      case 0 -> {
        model.put("declared", hours);
        storage.replace(
            TableSettings.DECLARATION, PropertyFiles.encode(Map.of("option." + KEY, hours + "h")));
      }
      case 1 -> {
        model.remove("declared");
        storage.delete(TableSettings.DECLARATION);
      }
      case 2 -> {
        model.put("remembered", hours);
        TableSettings.remember(storage, Map.of(KEY, hours * 60 + " min"));
      }
      case 3 ->
          assertThat(SyncMemory.read(storage).forget(KEY))
              .isEqualTo(model.remove("remembered") != null);
      default -> {}
    }
  }

  private Duration hours(String... sources) {
    return Duration.ofHours(
        Stream.of(sources).filter(model::containsKey).map(model::get).findFirst().orElse(0));
  }

  @Test
  void readsVersionOneAndRefusesALaterOne() throws IOException {
    String path = ".hoodie/.lake/settings.properties";
    String content = "version=1\nclean.retention=7 days\nwrite.target-file-size=2 mb\n";
    storage.replace(path, content.getBytes(StandardCharsets.UTF_8));
    assertThat(TableSettings.read(storage).retention()).contains(Duration.ofDays(7));
    assertThat(TableSettings.read(storage).targetFileBytes()).contains(2L << 20);

    storage.replace(path, content.replace("=1", "=2").getBytes(StandardCharsets.UTF_8));
    assertThatThrownBy(() -> TableSettings.read(storage)).hasMessageContaining("not of version 1");
  }

  @ParameterizedTest
  @CsvSource({
    "clean.retention, soon",
    "clean.retention, PT-1H",
    "clean.retention, 99999999999999999 d",
    "index.tombstone-retention, 36501 d",
    "clean.retained-commits, -1",
    "write.target-file-size, 256"
  })
  void remembersNoValueThatAJobWouldRefuse(String key, String value) throws IOException {
    assertThatThrownBy(() -> TableSettings.remember(storage, Map.of(key, value)))
        .hasMessageContainingAll(key, value);
    assertThat(TableSettings.read(storage).values()).isEmpty();
  }

  @Test
  void aReplayOfLakesOwnOutputLeavesTheDeleteField() throws IOException {
    for (String field : List.of("gone", "_lake_delete", "_deleted")) {
      TableSettings.remember(storage, Map.of(TableSettings.DELETE_FIELD, field));
    }
    assertThat(TableSettings.read(storage).deleteField()).contains("gone");
  }
}
