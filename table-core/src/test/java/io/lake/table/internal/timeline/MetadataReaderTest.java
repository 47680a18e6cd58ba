package io.lake.table.internal.timeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.common.Threads;
import io.lake.table.testing.Batches;
import io.lake.table.testing.MemoryStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetadataReaderTest {
  private static final long LIMIT = 30 << 20;

  /** A job or a streaming reader reads timeline files for months, and each file holds a schema. */
  @Test
  void keepsNothingOfTheFilesThatItHasRead() throws IOException {
    MemoryStorage storage = new MemoryStorage();
    storage.write(
        "commit",
        MetadataFiles.commit(
            "UPSERT", Map.of("schema", Batches.TABLE.schema().toString()), List.of()));
    long before = liveHeap();

    for (int i = 0; i < 3000; i++) {
      assertThat(MetadataReader.read(storage, "commit").path("operationType").asText())
          .isEqualTo("UPSERT");
    }

    // A weak map drops its entries when it is next used after another thread has queued them.
    for (int round = 0; round < 50 && liveHeap() - before >= LIMIT; round++) {
      Threads.sleep(Duration.ofMillis(20));
      MetadataReader.read(storage, "commit");
    }
    assertThat(liveHeap() - before).isLessThan(LIMIT);
  }

  private static long liveHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
