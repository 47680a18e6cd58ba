package io.lake.table.internal.scan;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Counts what a scan asks of storage, on a compacted table of 100 file groups. */
class PushdownTest {
  private static final int GROUPS = 100;
  private static final int ROWS = 5000;
  private static final MemoryStorage FILES = new MemoryStorage();

  private final WatchedStorage storage = new WatchedStorage(FILES);
  private final List<WatchedStorage.Call> calls = new CopyOnWriteArrayList<>();

  /** Keys are dealt out in turn, so the key ranges of the groups overlap. */
  @BeforeAll
  static void write() throws IOException {
    try (TestJob job =
        new TestJob("job", FILES, new ManualClock(), Job.Services.DEFAULT, new Batches(0), null)) {
      job.write(
          LongStream.range(0, ROWS)
              .mapToObj(id -> new Batches.Update(id, valueOf(id), false))
              .toList());
      job.notifyComplete(job.barrier());
      job.finish();
    }
    assertThat(TableSnapshot.latest(FILES).slices())
        .hasSize(GROUPS)
        .allMatch(slice -> slice.logs().isEmpty());
  }

  @BeforeEach
  void watch() {
    storage.watch(calls::add);
  }

  @Test
  void planningListsNoPartitionAndOpensNoDataFile() throws IOException {
    assertThat(TableSnapshot.latest(storage).plan(ScanRequest.ALL)).hasSize(GROUPS);
    assertThat(calls).isNotEmpty().allMatch(call -> call.path().startsWith(".hoodie"));
  }

  @Test
  void aKeyLookUpReadsDataPagesOfOneFile() throws IOException {
    long footerReads = readsOfAFooter();
    for (long id : List.of(0L, 2542L, 4999L)) {
      assertThat(read(ScanRequest.ALL.withKeys(Set.of("" + id))))
          .isEqualTo(Map.of(id, valueOf(id)));
      assertThat(partitionsWithMoreReadsThan(footerReads))
          .containsExactly("part=" + valueOf(id).part());
    }
    assertThat(read(ScanRequest.ALL.withKeys(Set.of("25420")))).isEmpty();
    assertThat(partitionsWithMoreReadsThan(footerReads)).isEmpty();
  }

  @Test
  void aRangeReadsDataPagesOnlyWhereStatisticsAllowIt() throws IOException {
    long footerReads = readsOfAFooter();
    ScanRequest.Range range = ScanRequest.Range.of(Batches.TABLE.schema(), "batch", 7, 8);
    assertThat(read(ScanRequest.ALL.skippingOutside(List.of(range)))).hasSize(2 * ROWS / GROUPS);
    assertThat(partitionsWithMoreReadsThan(footerReads))
        .containsExactlyInAnyOrder("part=p7", "part=p8");
  }

  @Test
  void aPartitionFilterOpensNoOtherPartition() throws IOException {
    assertThat(read(ScanRequest.ALL.onlyInPartitions(values -> "p7".equals(values.get("part")))))
        .hasSize(ROWS / GROUPS);
    assertThat(partitionsWithMoreReadsThan(0)).containsExactly("part=p7");
  }

  private static Batches.Value valueOf(long id) {
    return new Batches.Value(id % GROUPS, "p" + id % GROUPS);
  }

  private Map<Long, Batches.Value> read(ScanRequest request) throws IOException {
    calls.clear();
    return TableRows.of(storage, TableSnapshot.latest(storage), request);
  }

  private long readsOfAFooter() throws IOException {
    BaseFileReader.keyFilter(storage, TableSnapshot.latest(FILES).slices().get(0).base());
    return calls.stream().filter(call -> call.operation().equals("read")).count();
  }

  private List<String> partitionsWithMoreReadsThan(long reads) {
    return calls.stream()
        .filter(call -> call.operation().equals("read") && call.path().endsWith(".parquet"))
        .collect(Collectors.groupingBy(WatchedStorage.Call::path, Collectors.counting()))
        .entrySet()
        .stream()
        .filter(file -> file.getValue() > reads)
        .map(file -> file.getKey().substring(0, file.getKey().indexOf('/')))
        .toList();
  }
}
