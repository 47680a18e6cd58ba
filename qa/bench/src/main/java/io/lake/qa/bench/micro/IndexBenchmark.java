package io.lake.qa.bench.micro;

import io.lake.flink.internal.types.Initializer;
import io.lake.index.internal.IndexSettings;
import io.lake.index.internal.Upserter;
import io.lake.qa.bench.rows.Shape;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.spi.common.SpillFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.util.FileUtils;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** An index of two million keys, with no log written: every change that is measured is stale. */
public class IndexBenchmark extends Micro {
  private static final int KEYS = 2_000_000;
  private static final int BATCH = 64;

  private Path directory;
  private InstantWriter writer;
  private Upserter index;
  private Change[][] batches;

  @Setup
  @Initializer
  public void fillIndex() throws Exception {
    directory = Files.createTempDirectory("lake-bench");
    Storage storage = new LocalStorage(directory.toString());
    Changes changes = new Changes(Shape.INSERT, KEYS);
    writer =
        new InstantWriter(
            storage, changes.table, "staged", "0-1-0", new WriteBuffers(BUFFER_BYTES));
    IndexSettings settings = new IndexSettings(256 << 20, Duration.ofDays(1), 0);
    index =
        new Upserter(
            changes.table,
            settings,
            Intent.INSERT,
            false,
            0,
            KeyHash.SHARDS - 1,
            null,
            writer,
            SpillFile.defaultDirectory());
    index.load(null);
    writer.begin(INSTANT);
    batches = new Change[KEYS / BATCH][BATCH];
    for (int n = 0; n < KEYS; n++) {
      Change change = changes.get(n);
      index.apply(change);
      batches[n / BATCH][n % BATCH] = oldestDelete(change);
    }
    writer.finish();
    writer.begin(INSTANT.plusMillis(1));
  }

  @Benchmark
  @OperationsPerInvocation(KEYS)
  public void lookUp() throws Exception {
    for (Change[] batch : batches) {
      index.prefetch(batch, BATCH);
      for (Change change : batch) {
        index.apply(change);
      }
    }
  }

  @TearDown
  public void check() throws IOException {
    index.close();
    writer.close();
    FileUtils.deleteDirectory(directory.toFile());
    if (index.stats().keys() != KEYS || index.stats().stale() < KEYS) {
      throw new IllegalStateException("Not every change was found stale.");
    }
  }

  private static Change oldestDelete(Change change) {
    DatumOutput out = new DatumOutput(32);
    KeyHash hash = new KeyHash(change.hashHigh(), change.hashLow());
    Change.write(out, hash, new Bytes(), new Bytes(), Bytes.of(new byte[Long.BYTES]), null);
    return new Change().wrap(out.view(new Bytes()));
  }
}
