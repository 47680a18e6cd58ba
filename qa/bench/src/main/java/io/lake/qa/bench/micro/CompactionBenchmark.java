package io.lake.qa.bench.micro;

import io.lake.flink.internal.types.Initializer;
import io.lake.qa.bench.rows.Shape;
import io.lake.table.internal.compact.CompactionTask;
import io.lake.table.internal.compact.Rewrite;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.FileUtils;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Writing a file group's base file. A row is one of the result. */
public class CompactionBenchmark extends Micro {
  private static final int ROWS = 200_000;
  private static final FileGroupId GROUP = new FileGroupId("region=any", "group");

  private Path directory;
  private Storage storage;
  private Changes changes;
  private FileSlice logsOnly;
  private FileSlice fewUpdates;

  @Setup
  @Initializer
  public void writeSlices() throws IOException {
    directory = Files.createTempDirectory("lake-bench");
    storage = new LocalStorage(directory.toString());
    changes = new Changes(Shape.INSERT, ROWS);
    logsOnly = new FileSlice(GROUP, null, writeLogs(INSTANT, ROWS));
    fewUpdates =
        new FileSlice(
            GROUP, publish(compact(logsOnly)), writeLogs(INSTANT.plusMillis(2), ROWS / 100));
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public WrittenFile fromLogs() throws IOException {
    return compact(logsOnly);
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public WrittenFile fromBaseFileWithFewUpdates() throws IOException {
    return compact(fewUpdates);
  }

  @TearDown
  public void deleteFiles() throws IOException {
    FileUtils.deleteDirectory(directory.toFile());
  }

  private WrittenFile compact(FileSlice slice) throws IOException {
    Rewrite rewrite = new Rewrite(GROUP, List.of(slice), HiddenLogs.NONE);
    WrittenFile base =
        new CompactionTask(
                INSTANT.plusMillis(1),
                rewrite,
                changes.table.schema(),
                changes.table.sortColumns(),
                "staged/base")
            .run(storage, BUFFER_BYTES);
    if (base.file().records() != ROWS) {
      throw new IllegalStateException("The base file has " + base.file().records() + " rows.");
    }
    return base;
  }

  private List<DataFile> writeLogs(InstantTime instant, int rows) throws IOException {
    List<DataFile> logs = new ArrayList<>();
    try (InstantWriter writer =
        new InstantWriter(
            storage, changes.table, "staged", "0-1-0", new WriteBuffers(BUFFER_BYTES))) {
      writer.begin(instant);
      for (int n = 0; n < rows; n++) {
        writer.update(GROUP, changes.get(n));
      }
      for (WrittenFile log : writer.finish().files()) {
        logs.add(publish(log));
      }
    }
    return logs;
  }

  private DataFile publish(WrittenFile written) throws IOException {
    storage.move(written.stagedPath(), written.file().path());
    return written.file();
  }
}
