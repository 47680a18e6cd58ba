package io.lake.table.internal.write;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** The parts of one file group and instant, one after another, as a log file. */
final class GatheredLog implements FileBuffer {
  private final FileName name;
  private final String stagedPath;
  private final List<LogPart> parts;
  private final long length;
  private @Nullable WrittenFile written;

  GatheredLog(FileName name, String stagedPath, List<LogPart> parts) {
    this.name = name;
    this.stagedPath = stagedPath;
    this.parts = parts;
    this.length = sum(part -> part.blocks().length);
  }

  @Override
  public long bytes() {
    return length;
  }

  @Override
  public void stage(Storage storage) throws IOException {
    CRC32C checksum = new CRC32C();
    try (OutputStream out = LogBuffer.create(storage, stagedPath, length)) {
      for (LogPart part : parts) {
        out.write(part.blocks());
        checksum.update(part.blocks());
      }
    }
    long inserts = sum(LogPart::inserts);
    long updates = sum(LogPart::updates);
    long deletes = sum(LogPart::deletes);
    DataFile file =
        new DataFile(
            parts.get(0).group().partition(),
            name,
            length,
            checksum.getValue(),
            inserts + updates + deletes);
    written = new WrittenFile(stagedPath, file, inserts, updates, deletes);
  }

  /** Known once the file is staged. */
  WrittenFile written() {
    return requireNonNull(written);
  }

  @Override
  public void release() {
    parts.clear();
  }

  private long sum(ToLongFunction<LogPart> figure) {
    return parts.stream().mapToLong(figure).sum();
  }
}
